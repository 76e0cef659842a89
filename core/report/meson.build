output_sources += files(
  'compare.c', 'json.c', 'kernels.c', 'report.c', 'sources.c', 'statistics.c', 'timeline.c',
  'digest-file.c', 'digest-sink.c', 'words.c',
  'model/comparison.c', 'model/digest.c', 'model/report.c', 'model/schema.c', 'model/totals.c',
  'digest/calls.c', 'digest/collectives.c', 'digest/curve.c', 'digest/parts.c', 'digest/hints.c',
  'digest/host.c', 'digest/operators.c', 'digest/origin.c', 'digest/steps.c',
  'digest/launch-clock.c', 'digest/links.c', 'digest/sweep.c', 'digest/time.c',
  'digest/first-calls.c', 'digest/unfinished.c',
  'findings/ai-cpu.c', 'findings/cores.c', 'findings/findings.c', 'findings/pipes.c',
  'findings/dead-device.c', 'findings/pauses.c', 'findings/slow-link.c', 'findings/straggler.c',
  'findings/waiting.c',
  'ranks/matching.c', 'ranks/ranks.c', 'ranks/runs.c', 'ranks/waits.c',
  'display/display.c', 'display/grid.c',
  'sections/charts.c', 'sections/comparison.c', 'sections/device.c', 'sections/findings.c',
  'sections/gaps.c', 'sections/header.c', 'sections/kernels.c', 'sections/lists.c',
  'sections/ranks.c', 'sections/runs.c', 'sections/sections.c',
  'terminal/columns.c', 'terminal/screen.c', 'terminal/terminal.c')
output_sources += files(
  'model/framework.c', 'digest/framework.c', 'digest/gap-sources.c', 'digest/memory.c',
  'digest/step-log.c', 'sections/contrasts.c', 'sections/efficiency.c',
  'sections/framework.c',
  'compare-metrics.c', 'csv.c', 'model/grouping.c', 'ranks/usual.c')
output_sources += files(
  'findings/hang.c', 'model/hang.c', 'ranks/device-state.c', 'ranks/hang.c', 'sections/hang.c')
subdir('page')
