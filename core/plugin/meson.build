engine_sources += files('columns.c', 'descriptor.c', 'manifest.c', 'peaks.c', 'plugin.c',
  'registry.c',
  'trust.c', 'vocabulary.c')

# The conformance kit.
output_sources += files('check.c', 'check-channels.c', 'check-decoder.c', 'rehearsal.c',
  'transcript.c')
