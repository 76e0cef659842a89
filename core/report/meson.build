output_sources += files(
  'compare.c', 'finding.c', 'json.c', 'kernels.c', 'meetings.c', 'merge.c', 'ranks.c', 'report.c',
  'sources.c', 'statistics.c', 'timeline.c', 'words.c',
  'digest/digest.c', 'digest/findings.c', 'digest/hints.c', 'digest/host.c', 'digest/meetings.c',
  'digest/steps.c', 'digest/time.c', 'digest/totals.c',
  'terminal/comparison.c', 'terminal/device.c', 'terminal/grid.c', 'terminal/ranks.c',
  'terminal/report.c', 'terminal/screen.c')
subdir('page')
