engine_sources += files('aicpu-half.c', 'arguments.c', 'calls.c', 'image.c', 'kernels.c',
  'memory.c', 'operands.c', 'range.c', 'ranks.c', 'recording.c', 'replay.c', 'runtime.c',
  'selected-launch.c', 'session.c', 'store.c')
