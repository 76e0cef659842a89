top_forms = files('../../core/cli/top/frame.c', '../../core/cli/top/metrics.c',
                  '../../core/cli/top/screen.c')
tests += {
  'hang-rules': {'sources': files('test-hang-rules.c'), 'dependencies': report_support},
  'top-forms': {'sources': [files('test-forms.c'), top_forms], 'dependencies': report_support},
  'top-jobs': {'sources': files('test-jobs.c'), 'dependencies': report_support},
}
