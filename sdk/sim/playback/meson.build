# Unlike the other stand-ins it reads a capture. Its copy of that code stays private, and it reports
# through libprofapi.so as a framework does.
playback_places = {'install_rpath': '$ORIGIN:$ORIGIN/..:$ORIGIN/../compat'}
sim_playback_library = shared_library('npuprof-playback', 'device.c', 'host.c', 'player.c',
  include_directories: '../driver',
  link_with: profapi_library,
  dependencies: [sim_driver, reader],
  link_args: [sim_link_args, '-Wl,--exclude-libs,ALL'],
  kwargs: sim_installed + playback_places)
sim_playback = declare_dependency(link_with: sim_playback_library, dependencies: sim_driver)

executable('play-capture', 'play-capture.c',
  include_directories: '../driver',
  dependencies: [sim_playback, reader],
  kwargs: sim_installed + playback_places)
