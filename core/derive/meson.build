output_sources += files(
  'efficiency.c', 'given-steps.c', 'input.c', 'operators.c', 'overlap.c', 'ranges.c',
  'selection.c', 'session.c', 'step-parts.c', 'tensors.c', 'totals.c', 'work.c',
  'readers/framer.c', 'readers/readers.c', 'readers/services.c', 'readers/survey.c')
