# Unlike the other stand-ins it uses the engine, to read the capture, and so links the collector.
playback_places = {'install_rpath': '$ORIGIN:$ORIGIN/..:$ORIGIN/../compat'}
sim_playback_library = shared_library('npuprof-playback', 'device.c', 'host.c', 'player.c',
  include_directories: '../driver',
  link_with: profapi_library,
  dependencies: [sim_driver, engine],
  kwargs: sim_library + playback_places)
sim_playback = declare_dependency(link_with: sim_playback_library, dependencies: sim_driver)

executable('play-capture', 'play-capture.c',
  include_directories: '../driver',
  dependencies: [sim_playback, engine],
  kwargs: sim_installed + playback_places)
