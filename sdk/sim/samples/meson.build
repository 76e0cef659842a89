executable('sample-train', 'sample-train.c', 'network.c',
  dependencies: [sim_runtime, glib, threads],
  kwargs: sim_installed)
executable('sample-kernels', 'sample-kernels.c',
  dependencies: [sim_runtime, glib],
  kwargs: sim_installed)
framework_writer = declare_dependency(sources: files('framework-writer.c'),
  include_directories: include_directories('.'))
executable('sample-pytorch', 'sample-pytorch.c', 'network.c',
  dependencies: [sim_runtime, glib, threads, framework_writer],
  kwargs: sim_installed)
