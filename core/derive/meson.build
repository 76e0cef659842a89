output_sources += files('overlap.c')
output_sources += files('readers/framer.c', 'readers/readers.c', 'readers/services.c')
