engine_sources += files('analysis.c', 'batches.c', 'calls.c', 'collectives.c', 'communication.c',
  'counter-order.c', 'counters.c',
  'describe.c', 'device.c', 'enums.c', 'events.c', 'filter.c', 'host.c',
  'iterations.c', 'join.c', 'key-index.c', 'launches.c', 'links.c', 'marks.c', 'model.c', 'reading.c', 'tables.c',
  'operators.c', 'overlap.c', 'pairing.c', 'sort.c', 'task-log.c', 'tensors.c', 'unmatched.c')
