tests += {
  'hang-rules': {'sources': files('test-hang-rules.c'), 'dependencies': report_support},
}
