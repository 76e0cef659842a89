# Also for the fault tests and the benchmarks.
collector_client = declare_dependency(
  sources: files('client.c'), include_directories: include_directories('..'),
  dependencies: [sdk_headers, dl, threads])
numbered_check = files('numbered-check.c')

tests += {
  'recording': {'sources': [files('test-recording.c'), numbered_check],
                'dependencies': collector_client, 'suite': 'threads'},
  'consumers': {'sources': files('test-consumers.c'), 'suite': 'threads'},
  'channels': {'sources': files('test-channels.c'), 'dependencies': sim_driver, 'suite': 'threads'},
  'names': {'sources': files('test-names.c'), 'suite': 'threads'},
}
