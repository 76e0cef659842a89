op_library = shared_library('npuprof-op',
  'binaries.c', 'interpose.c', 'launches.c', 'memory.c', 'ordering.c', 'tools.c',
  dependencies: engine,
  link_args: [guest_link_args, '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  install: true, install_dir: private_dir, install_rpath: '$ORIGIN')
