shared_library('mstx', 'module.c',
  name_prefix: '', dependencies: [sdk_headers, threads],
  gnu_symbol_visibility: 'hidden', link_args: guest_link_args,
  install: true, install_dir: plugin_dir)
install_data('mstx.ini', install_dir: plugin_dir)
