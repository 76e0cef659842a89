output_sources += files(
  'catalog.c', 'dump.c', 'input.c', 'plan.c', 'query.c', 'result.c', 'statistics.c', 'store.c')
