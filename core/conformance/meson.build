output_sources += files('check.c', 'check-channels.c', 'check-decoder.c', 'check-files.c',
  'check-jobs.c', 'check-manifest.c',
  'check-plugin.c', 'check-samples.c', 'event-text.c', 'job.c', 'rehearsal.c',
  'samples.c', 'transcript.c')
