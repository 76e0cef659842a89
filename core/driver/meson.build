engine_sources += files('driver.c')
