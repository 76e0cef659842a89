engine_sources += files(
  'arguments.c', 'calls.c', 'chip.c', 'companion.c', 'dump.c', 'folder.c', 'image.c', 'kernels.c', 'memory.c',
  'metric.c', 'operands.c', 'pass-table.c', 'plan.c', 'range.c', 'ranks.c', 'recording.c', 'replay.c',
  'request.c', 'runtime.c', 'session.c', 'store.c', 'subject.c')
