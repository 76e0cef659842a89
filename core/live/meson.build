engine_sources += files(
  'counters.c', 'feed.c', 'history.c', 'join.c', 'launches.c', 'reports.c', 'source.c',
  'activity/assembly.c', 'activity/collectives.c', 'activity/correlation.c', 'activity/delivery.c',
  'activity/entries.c', 'activity/markers.c', 'activity/order.c', 'activity/python.c',
  'activity/recording.c', 'activity/session.c', 'activity/staging.c', 'activity/texts.c',
  'subscription/op-record.c', 'subscription/operators.c', 'subscription/outlet.c',
  'subscription/subscription.c')
