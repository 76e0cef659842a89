job = executable('job', 'job.c', dependencies: loader)
with_job = {'c_args': ['-DJOB="@0@"'.format(job.full_path())], 'depends': [job]}

tests += {
  'command-settings': {'sources': files('test-settings.c')},
  'command-loading': {
    'sources': files('test-loading.c'),
    'c_args': ['-DSANITIZER="@0@"'.format(
      get_option('b_sanitize') == 'none' ? '' : '-fsanitize=' + get_option('b_sanitize'))],
  },
  'command-record': with_job + {'sources': files('test-record.c')},
  'host-sys': with_job + {'sources': files('test-host-sys.c'), 'suite': 'threads'},
}
