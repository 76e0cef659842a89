sim_runtime_library = shared_library('runtime',
  'aicpu.c', 'binary.c', 'context.c', 'graph.c', 'launch.c', 'memory.c', 'reporting.c', 'stream.c',
  'tracks.c',
  include_directories: '../driver',
  dependencies: [sim_driver, glib, threads, dl],
  kwargs: sim_library)
sim_runtime_inside = declare_dependency(link_with: sim_runtime_library,
  include_directories: include_directories('.', '../driver'),
  dependencies: [sim_driver, glib, threads])
