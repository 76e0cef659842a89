reader_sources += files('file-writes.c', 'follower.c', 'incident.c', 'keep.c', 'last-launch.c',
  'recorders.c', 'snapshot.c',
  'snapshot-metadata.c', 'step-times.c', 'triggers.c', 'watcher.c')
