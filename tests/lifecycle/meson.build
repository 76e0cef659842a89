# The job stands in for Python, so the engine must be able to find its Py_IsInitialized.
lifecycle_job = executable('lifecycle-job', 'job.c', '../mspti/client.c',
  dependencies: [support, mspti_client], export_dynamic: true)

tests += {
  'lifecycle': {'sources': files('test-lifecycle.c'), 'depends': lifecycle_job,
                'c_args': '-DJOB="@0@"'.format(lifecycle_job.full_path())},
  'lifecycle-parts': {'sources': files('test-parts.c'), 'dependencies': rig, 'suite': 'threads'},
}
