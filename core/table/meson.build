reader_sources += files('aggregate.c', 'histogram.c', 'names.c', 'node.c',
  'pipeline.c', 'row-set.c', 'scheduler.c')
