reader_sources += files('aggregate.c', 'dump.c', 'histogram.c', 'names.c', 'node.c',
  'pipeline.c', 'row-set.c', 'scheduler.c')
