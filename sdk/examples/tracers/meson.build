tracer_places = {'install': true, 'install_dir': private_dir / 'examples',
                 'install_rpath': '$ORIGIN/../compat:$ORIGIN/../sim'}
shared_library('tracer', 'tracer.c',
  name_prefix: '', dependencies: sdk_headers, link_with: mspti_library, kwargs: tracer_places)
executable('kernel-timer', 'kernel-timer.c',
  dependencies: sim_runtime, link_with: [mspti_library, profapi_library], kwargs: tracer_places)
install_data('tracer.c', 'kernel-timer.c', install_dir: data_dir / 'examples/tracers')
