engine_sources += files('mstx.c', 'mstx-domains.c', 'open-ranges.c', 'stamps.c')
