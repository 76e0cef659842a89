fault_job = executable('job', 'job.c', dependencies: collector_client)
fault_test = {'c_args': '-DJOB="@0@"'.format(fault_job.full_path()), 'depends': fault_job,
              'dependencies': collector_client}

tests += {
  'doctor': {'sources': files('test-doctor.c')},
  'driver-faults': {'sources': files('test-driver.c')},
  'crashes': fault_test + {'sources': [files('test-crashes.c', 'run-job.c'), numbered_check]},
  'host-process': fault_test + {
    'sources': [files('test-host-process.c', 'run-job.c'), numbered_check]},
}
