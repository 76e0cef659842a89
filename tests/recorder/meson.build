recorder_job = executable('recorder-job', 'job.c', include_directories: '..',
  dependencies: [sdk_headers, dl])
deployed = {'c_args': ['-DJOB="@0@"'.format(recorder_job.full_path()), op_host_args],
            'depends': [recorder_job, op_job, op_host]}

tests += {
  'recorder': deployed + {'sources': files('deployment.c', 'test-recorder.c')},
  'recorder-soak': deployed + {'sources': files('deployment.c', 'test-soak.c')},
}
