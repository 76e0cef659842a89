subdir('op')
shared_library('soc-910b', 'bus-monitors.c', 'channels.c', 'decoder.c', 'plugin.c',
  operator_sources, kwargs: chip_plugin)
install_data('soc-910b.ini', 'soc-910b.samples', install_dir: plugin_dir)
shared_library('soc-910b.sim', 'model.c', kwargs: chip_model)
install_subdir('metrics', install_dir: plugin_dir)
install_subdir('passes', install_dir: plugin_dir)
