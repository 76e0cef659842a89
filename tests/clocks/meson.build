tests += {
  'clock-anchors': {'sources': files('test-anchors.c')},
  'clock-drift': {'sources': files('test-drift.c'), 'suite': 'threads',
                  'dependencies': [declare_dependency(link_with: mspti_library), rig, sim_runtime]},
}
