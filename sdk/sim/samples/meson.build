executable('sample-train', 'sample-train.c', 'network.c',
  dependencies: [sim_runtime, glib, threads],
  kwargs: sim_installed)
executable('sample-kernels', 'sample-kernels.c',
  dependencies: [sim_runtime, glib],
  kwargs: sim_installed)
