engine_sources += files(
  'acl-control.c', 'aicpu.c', 'attach-protocol.c', 'attach-server.c', 'bus.c', 'callbacks.c',
  'chip.c', 'devices.c', 'lock.c', 'modules.c', 'mstx.c', 'mstx-domains.c', 'runtime.c',
  'schedule.c', 'session.c', 'sources.c', 'stamps.c', 'thread-id.c', 'waiter.c')
