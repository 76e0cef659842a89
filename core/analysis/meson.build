# The rules that files and live consumers share.
engine_sources += files(
  'rules/matching.c', 'rules/pairing.c', 'rules/task-types.c')

reader_sources += files(
  'enums.c', 'flips.c', 'key-index.c', 'links.c', 'pass.c', 'read-ahead.c', 'reading.c',
  'tables.c', 'device/batch.c', 'device/counter-turns.c', 'device/counter-values.c',
  'device/counters.c', 'device/edges.c', 'device/event-queue.c', 'device/events.c',
  'device/expansion-records.c',
  'device/log-survey.c', 'device/lookups.c', 'device/outline.c', 'device/reader.c',
  'device/steps.c', 'device/task-log.c', 'host/annotations.c', 'host/calls.c', 'host/cursor.c',
  'host/describe.c', 'host/input.c', 'host/marks.c', 'host/reader.c', 'host/scope.c',
  'host/skim.c', 'host/tensors.c', 'join/collectives.c', 'join/device.c',
  'join/earlier-collectives.c', 'join/expansions.c', 'join/launches.c',
  'join/merge.c', 'join/rows.c', 'join/seek.c',
  'join/unmatched.c')
