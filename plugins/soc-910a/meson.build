shared_library('soc-910a', 'plugin.c', kwargs: chip_plugin)
install_data('soc-910a.ini', 'soc-910a.samples', install_dir: plugin_dir)
shared_library('soc-910a.sim', 'model.c', kwargs: chip_model)
