tests += {
  'sim-driver': {'sources': files('test-driver.c', 'fixture.c'), 'dependencies': sim_driver,
                 'suite': 'threads'},
  'sim-device': {'sources': files('test-device.c', 'fixture.c'), 'dependencies': sim_runtime,
                 'suite': 'threads'},
  'sim-samples': {'sources': files('test-samples.c'), 'dependencies': analysis_support},
  'replay': {'sources': files('test-replay.c'), 'dependencies': analysis_support},
}
