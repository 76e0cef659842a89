shared_library('pytorch', 'blocks.c', 'cann.c', 'communication.c', 'communication-matrix.c',
  'communication-times.c', 'frames.c', 'gradients.c', 'info.c', 'join.c',
  'memory-rows.c', 'module.c', 'operator-rows.c', 'operator-views.c', 'outputs.c', 'passed.c',
  'records.c', 'sorter.c', 'step-times.c', 'steps.c', 'survey.c', 'texts.c',
  name_prefix: '', dependencies: [sdk_headers, glib, json_c, libm],
  gnu_symbol_visibility: 'hidden', link_args: guest_link_args,
  install: true, install_dir: plugin_dir)
install_data('pytorch.ini', install_dir: plugin_dir)
