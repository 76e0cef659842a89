output_dependencies += dependency('zlib', include_type: 'system')
output_sources += files(
  'account.c', 'capture.c', 'csv.c', 'export.c', 'interrupt.c', 'number.c', 'output.c', 'parallel.c',
  'plan.c', 'print.c', 'progress.c', 'readings.c', 'totals.c',
  'summary/marks.c', 'summary/operators.c', 'summary/plugins.c', 'summary/statistics.c',
  'summary/tasks.c',
  'timeline/canvas.c', 'timeline/collectives.c', 'timeline/device.c', 'timeline/host.c',
  'timeline/iterations.c', 'timeline/json.c', 'timeline/perfetto.c', 'timeline/timeline.c',
  'database/collectives.c', 'database/database.c', 'database/device.c', 'database/enumerations.c',
  'database/host.c', 'database/inserter.c', 'database/session.c', 'database/string-ids.c',
  'database/tasks.c')
subdir('operator')
