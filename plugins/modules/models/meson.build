shared_library('models', 'fusion.c', 'loaded.c', 'memory.c', 'module.c', 'records.c', 'static-memory.c',
  name_prefix: '', dependencies: [sdk_headers, glib],
  gnu_symbol_visibility: 'hidden', link_args: guest_link_args,
  install: true, install_dir: plugin_dir)
install_data('models.ini', install_dir: plugin_dir)
