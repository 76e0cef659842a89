engine_sources += files('chip.c', 'dump.c', 'folder.c', 'metric.c', 'pass-table.c', 'plan.c',
  'request.c')
