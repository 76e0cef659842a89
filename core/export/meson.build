output_dependencies += dependency('zlib', include_type: 'system')
output_sources += files(
  'account.c', 'capture.c', 'export.c', 'json.c', 'plan.c', 'target.c', 'text.c',
  'csv/cell.c', 'csv/file.c', 'csv/sink.c',
  'database/database.c', 'database/pages.c', 'database/sink.c',
  'summaries/file.c', 'summaries/find.c', 'summaries/index.c', 'summaries/source.c',
  'timeline/arrows.c', 'timeline/canvas.c', 'timeline/deflater.c', 'timeline/json.c', 'timeline/json-slices.c',
  'timeline/perfetto.c', 'timeline/sink.c',
  'vendor/constants.c', 'vendor/database.c', 'vendor/summaries.c', 'vendor/timeline.c',
  'view/defaults.c', 'view/expression.c', 'view/text-cache.c', 'view/parser.c', 'view/view.c')
subdir('operator')
