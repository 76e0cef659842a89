shared_library('host-sys', 'module.c', 'sample.c', 'stat-line.c', 'read-process.c', 'read-system.c',
  'reading.c',
  name_prefix: '', dependencies: [sdk_headers, threads, libm],
  gnu_symbol_visibility: 'hidden', link_args: guest_link_args,
  install: true, install_dir: plugin_dir)
install_data('host-sys.ini', install_dir: plugin_dir)
