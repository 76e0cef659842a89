subdir('module')
subdir('executor')
subdir('tracers')

# soc-310b is a Meson project of its own, which subdir() cannot enter.
shared_library('soc-310b', 'soc-310b/soc-310b.c', kwargs: chip_plugin)
shared_library('soc-310b.sim', 'soc-310b/model.c', kwargs: chip_model)
install_data('soc-310b/soc-310b.ini', 'soc-310b/soc-310b.samples', install_dir: plugin_dir)
install_subdir('soc-310b', install_dir: data_dir / 'examples')

# Only its sources are installed: no shipped part of npuprof knows this chip.
install_subdir('soc-x1', install_dir: data_dir / 'examples')
