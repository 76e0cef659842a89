engine_sources += files(
  'acl-control.c', 'attach-protocol.c', 'attach-server.c', 'modules.c', 'owners.c', 'recorder.c', 'schedule.c',
  'session.c', 'sources.c', 'unrecorded.c', 'waiter.c')
