tests += {'python': {'sources': files('test-python.c'), 'depends': steps_job,
  'c_args': ['-DSTEPS_JOB="@0@"'.format(steps_job.full_path()),
             '-DSANITIZED="@0@"'.format(get_option('b_sanitize') == 'none' ? '' : 'yes')]}}
