pulling_driver = shared_library('ascend_hal', 'pulling-driver.c', dependencies: sdk_headers)

tests += {
  'module-aicpu': {'sources': files('test-aicpu.c'), 'dependencies': [rig, sim_runtime],
                   'suite': 'threads'},
  'module-devprof': {'sources': files('test-devprof.c'),
                     'dependencies': declare_dependency(link_with: [devprof_library, pulling_driver]),
                     'suite': 'threads'},
  'module-hosting': {'sources': files('test-hosting.c'), 'dependencies': rig,
                     'c_args': '-DEXAMPLE_DIR="@0@"'.format(example_module_dir),
                     'depends': example_module},
  'module-models': {'sources': files('test-models.c'), 'dependencies': export_support},
  'module-mstx': {'sources': files('test-mstx.c'), 'dependencies': [rig, sim_runtime],
                  'suite': 'threads'},
}
