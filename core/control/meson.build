engine_sources += files('aicpu.c', 'chip.c', 'lock.c', 'lifecycle.c', 'quick-exit.c',
                        'runtime.c', 'thread-id.c')
engine_sources += files('bus/bus.c', 'bus/callbacks.c', 'bus/devices.c')
engine_sources += files('marks/mstx.c', 'marks/mstx-domains.c',
                        'marks/open-ranges.c', 'marks/stamps.c')
engine_sources += files(
  'ownership/acl-control.c', 'ownership/attach-protocol.c', 'ownership/attach-server.c',
  'ownership/modules.c', 'ownership/schedule.c', 'ownership/session.c', 'ownership/sources.c',
  'ownership/owners.c', 'ownership/unrecorded.c', 'ownership/waiter.c')
