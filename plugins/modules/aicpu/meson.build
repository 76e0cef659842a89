shared_library('aicpu', 'module.c', 'tables.c',
  name_prefix: '', dependencies: [sdk_headers, dl],
  gnu_symbol_visibility: 'hidden', link_args: guest_link_args,
  install: true, install_dir: plugin_dir)
install_data('aicpu.ini', install_dir: plugin_dir)
