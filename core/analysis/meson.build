engine_sources += files('pairing.c')
