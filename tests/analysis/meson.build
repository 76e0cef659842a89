# Made-up captures, and the means to question their tables.
analysis_support = declare_dependency(
  link_with: static_library('test-analysis-support', 'builder.c', 'check.c', dependencies: support))

tests += {
  'analysis-structures': {'sources': files('test-structures.c')},
  'analysis-join': {'sources': files('test-join.c'), 'dependencies': analysis_support,
                    'suite': 'threads'},
  'analysis-derived': {'sources': files('test-derived.c'), 'dependencies': analysis_support,
                       'suite': 'threads'},
  'analysis-streaming': {'sources': files('test-streaming.c'),
                         'dependencies': [analysis_support, output]},
  'analysis-misreads': {'sources': files('test-misreads.c'), 'dependencies': analysis_support},
  'analysis-damage': {'sources': files('test-damage.c'), 'dependencies': analysis_support},
  'analysis-unfinished': {'sources': files('test-unfinished.c'),
                          'dependencies': [analysis_support, collector_client]},
}
