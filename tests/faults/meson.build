fault_job = executable('job', 'job.c', dependencies: collector_client)
fault_test = {'c_args': '-DJOB="@0@"'.format(fault_job.full_path()), 'depends': fault_job,
              'dependencies': collector_client}

forker = shared_module('forker', 'forker.c')

tests += {
  'command-faults': {'sources': files('test-commands.c')},
  'doctor': {'sources': files('test-doctor.c')},
  'driver-faults': {'sources': files('test-driver.c'), 'depends': forker,
    'c_args': '-DFORKER="@0@"'.format(forker.full_path())},
  'crashes': fault_test + {'sources': [files('test-crashes.c', 'run-job.c'), numbered_check]},
  'host-process': fault_test + {
    'sources': [files('test-host-process.c', 'run-job.c'), numbered_check]},
}

steps_job = executable('steps-job', 'steps-job.c', dependencies: [sim_runtime, glib, dl])
foreach name : ['resources', 'status', 'msprof', 'system-mode', 'attach-job']
  tests += {name: {'sources': files('test-@0@.c'.format(name), 'steps.c'), 'depends': steps_job,
                   'c_args': '-DSTEPS_JOB="@0@"'.format(steps_job.full_path())}}
endforeach
