subdir('op')
shared_library('soc-310p', 'channels.c', 'decoder.c', 'plugin.c', operator_sources,
  kwargs: chip_plugin)
install_data('soc-310p.ini', 'soc-310p.samples', install_dir: plugin_dir)
shared_library('soc-310p.sim', 'model.c', kwargs: chip_model)
install_subdir('metrics', install_dir: plugin_dir)
install_subdir('passes', install_dir: plugin_dir)
