subdir('op')
shared_library('soc-950', 'ccu.c', 'ccu-records.c', 'channels.c', 'decoder.c',
  'pipes.c', 'plugin.c', 'readers.c', 'recent.c', 'task-parts.c', operator_sources,
  kwargs: chip_plugin)
install_data('soc-950.ini', 'soc-950.samples', install_dir: plugin_dir)
shared_library('soc-950.sim', 'sim/ccu.c', 'sim/instructions.c', 'sim/model.c', 'sim/samplers.c',
  'sim/tasks.c', kwargs: chip_model)
install_subdir('metrics', install_dir: plugin_dir)
install_subdir('passes', install_dir: plugin_dir)
