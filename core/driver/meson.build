engine_sources += files('driver.c', 'event-group.c', 'real.c')
