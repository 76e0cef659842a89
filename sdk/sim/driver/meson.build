sim_driver_library = shared_library('ascend_hal',
  'clock.c', 'cost.c', 'device.c', 'events.c', 'faults.c', 'info.c', 'link.c', 'log.c', 'machine.c',
  'models.c', 'poll.c', 'prof.c', 'ring.c', 'sampler.c', sim_encoder_sources,
  dependencies: [sim_headers, glib, threads],
  kwargs: sim_library)
sim_driver = declare_dependency(link_with: sim_driver_library, dependencies: sim_headers)
shared_library('tsdclient', 'tsd.c', dependencies: [sim_driver, glib], kwargs: sim_library)

subdir('minimal')
