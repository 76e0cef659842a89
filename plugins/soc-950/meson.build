subdir('operator')
shared_library('soc-950', 'channels.c', 'decoder.c', 'metrics.c', 'plugin.c', operator_sources,
  kwargs: chip_plugin)
install_data('soc-950.ini', install_dir: plugin_dir)
