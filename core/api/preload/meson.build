nm = find_program('nm')
# Uninstrumented programs load these too, so they never depend on a sanitizer's runtime.
preload_args = ['-fno-sanitize=all']

# The file's name, its soname, the real library's path from here, that library, the prefix of the
# functions to forward, definitions, and further sources.
foreach row : [
  ['profapi', 'profapi', '../compat/libprofapi.so', profapi_library, '', ['-DABSENT=0'],
   ['exit.c', 'kill.c']],
  ['msprofiler', 'msprofiler', '../compat/libmsprofiler.so', msprofiler_library, '', ['-DABSENT=0'], []],
  # 107000 is the runtime's "invalid parameter", and 999 is MSPTI_ERROR_INNER.
  ['npuprof-op', 'npuprof-op', '../libnpuprof-op.so', op_library, '',
   ['-DABSENT=107000', '-DTWELVE_WORDS'], ['next.c']],
  # libmspti.so also defines functions of ACL and HCCL, which must not appear in a job that never
  # asked for it. So the preloaded forwarder has only the mspti functions, which then win in a client
  # that was linked with CANN's library. The one with the soname and all functions is loaded locally.
  ['mspti', 'preload-mspti', '../compat/libmspti.so', mspti_library, 'mspti',
   ['-DABSENT=999', '-DALSO_LOAD="libpreload-mspti-by-name.so"'], []],
  ['mspti-by-name', 'mspti', '../compat/libmspti.so', mspti_library, '',
   ['-DABSENT=999', '-DTWELVE_WORDS'], []],
]
  functions = custom_target(row[0] + '-functions', input: row[3], output: row[0] + '-functions.h',
    command: [find_program('list-functions'), nm, '@INPUT@', row[4] + '.*'], capture: true)
  # The file has a name of its own, so that no search path can put CANN's library in its place.
  shared_module('preload-' + row[0], 'forward.c', row[6], functions,
    c_args: [preload_args, '-DTARGET="@0@"'.format(row[2]), row[5],
             '-DFUNCTIONS="@0@-functions.h"'.format(row[0])],
    include_directories: core_include,
    dependencies: [sdk_headers, dl],
    gnu_symbol_visibility: 'hidden',
    link_args: [preload_args, guest_link_args, '-Wl,-soname,lib@0@.so'.format(row[1])],
    install: true, install_dir: private_dir / 'preload')
endforeach
