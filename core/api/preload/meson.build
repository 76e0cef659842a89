nm = find_program('nm')
# Uninstrumented programs load these too, so they never depend on a sanitizer's runtime.
preload_args = ['-fno-sanitize=all']

# The name, the real library, its folder, its definitions, and further sources.
foreach row : [
  ['profapi', profapi_library, '../compat', ['-DABSENT=0'], ['exit.c']],
  ['msprofiler', msprofiler_library, '../compat', ['-DABSENT=0'], []],
  # 107000 is the runtime's "invalid parameter".
  ['npuprof-op', op_library, '..', ['-DABSENT=107000', '-DTWELVE_WORDS'], ['next.c']],
]
  soname = 'lib@0@.so'.format(row[0])
  functions = custom_target(row[0] + '-functions', input: row[1], output: row[0] + '-functions.h',
    command: [find_program('list-functions'), nm, '@INPUT@'], capture: true)
  # The file has a name of its own, so that no search path can put CANN's library in its place.
  shared_module('preload-' + row[0], 'forward.c', row[4], functions,
    c_args: [preload_args, '-DTARGET="@0@/@1@"'.format(row[2], soname), row[3],
             '-DFUNCTIONS="@0@-functions.h"'.format(row[0])],
    include_directories: core_include,
    dependencies: [sdk_headers, dl],
    gnu_symbol_visibility: 'hidden',
    link_args: [preload_args, guest_link_args, '-Wl,-soname,' + soname],
    install: true, install_dir: private_dir / 'preload')
endforeach
