tests += {
  'table-aggregate': {'sources': files('test-aggregate.c')},
  'table-pipeline': {'sources': files('test-pipeline.c'), 'suite': 'threads'},
  'table-overlap': {'sources': files('test-overlap.c'), 'dependencies': output},
}
