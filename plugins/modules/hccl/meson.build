shared_library('hccl', 'analysis.c', 'analysis-tables.c', 'module.c', 'summaries.c',
  name_prefix: '', dependencies: [sdk_headers, libm],
  gnu_symbol_visibility: 'hidden', link_args: guest_link_args,
  install: true, install_dir: plugin_dir)
install_data('hccl.ini', install_dir: plugin_dir)
