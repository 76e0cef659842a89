install_subdir('include/npuprof', install_dir: get_option('includedir'))
sim_headers = declare_dependency(include_directories: 'include', dependencies: sdk_headers)

# The stand-ins own threads and hand out callbacks, so none is ever unloaded.
sim_link_args = ['-Wl,-z,nodelete']
sim_installed = {'install': true, 'install_dir': sim_dir, 'install_rpath': '$ORIGIN'}
sim_library = sim_installed + {'link_args': sim_link_args}

# Programs and tests depend on sim_driver, on sim_runtime for all the stand-ins, or on sim_playback.
subdir('encoders')
subdir('driver')
subdir('runtime')
subdir('frameworks')
subdir('samples')
subdir('playback')

# For shared_library('NAME.sim', ...).
chip_model = chip_plugin + {'dependencies': sim_driver, 'link_args': sim_link_args,
                            'install_rpath': '$ORIGIN/../sim'}
shared_library('unserved-chip.sim', 'unserved-chip.c', kwargs: chip_model)
meson.override_dependency('npuprof-sim', sim_driver)
configure_file(input: 'npuprof-sim.pc.in', output: 'npuprof-sim.pc', configuration: pkg_config_values,
  install_dir: 'lib/pkgconfig')
