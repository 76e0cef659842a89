here = meson.current_source_dir()
# Calls between a library's own entry points must not reach a namesake in another library.
host_link_args = [guest_link_args, '-Wl,-Bsymbolic-functions']

# libprofapi.so keeps its copy of these private, behind the ProfAcl names.
aclprof_calls = static_library('aclprof', 'aclprof-control.c', 'aclprof-marks.c', 'subscribe-acl.c',
  dependencies: engine)

profapi_library = shared_library('profapi', 'hooks.c', 'msprof-control.c', 'msprof-report.c',
  'prof-acl.c', 'subscribe-op.c',
  link_whole: aclprof_calls,
  dependencies: engine,
  link_args: [host_link_args, '-Wl,--version-script=' + here / 'libprofapi.map'],
  link_depends: 'libprofapi.map',
  install: true, install_dir: compat_dir, install_rpath: '$ORIGIN/..')

msprofiler_library = shared_library('msprofiler',
  link_whole: aclprof_calls,
  dependencies: engine,
  link_with: profapi_library,
  link_args: [host_link_args, '-Wl,--version-script=' + here / 'libmsprofiler.map'],
  link_depends: 'libmsprofiler.map',
  install: true, install_dir: compat_dir, install_rpath: '$ORIGIN:$ORIGIN/..')

devprof_library = shared_library('ascend_devprof',
  'device/adprof.c', 'device/channel.c', 'device/names.c',
  include_directories: core_include,
  dependencies: [sdk_headers, threads, dl],
  gnu_symbol_visibility: 'hidden',
  link_args: host_link_args,
  install: true, install_dir: device_dir)
