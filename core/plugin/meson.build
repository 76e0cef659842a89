engine_sources += files('columns.c', 'descriptor.c', 'peaks.c', 'plugin.c', 'registry.c',
  'vendor-names.c', 'vocabulary.c')

# The conformance kit.
output_sources += files('check.c', 'check-channels.c', 'check-decoder.c', 'rehearsal.c',
  'transcript.c')
