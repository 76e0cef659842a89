output_sources += files('overlap.c')
output_sources += files('readers/framer.c', 'readers/readers.c', 'readers/services.c')
output_sources += files('operators.c', 'session.c', 'step-parts.c', 'totals.c')
output_sources += files('given-steps.c', 'input.c', 'readers/survey.c')
