engine_sources += files('bus.c', 'callbacks.c', 'devices.c', 'lock.c')
