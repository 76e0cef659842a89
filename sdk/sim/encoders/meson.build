sim_encoder_sources = files('counters.c', 'device-system.c', 'links.c', 'memory.c', 'soc-samples.c',
  'tasks.c')
