pytorch_support = declare_dependency(
  link_with: static_library('test-pytorch-support', 'outputs.c',
    dependencies: [support, export_support]),
  dependencies: export_support)

tests += {
  'pytorch-sorter': {'sources': files('test-sorter.c', '../../plugins/modules/pytorch/sorter.c')},
  'pytorch-records': {'sources': files('test-records.c'),
                      'dependencies': [pytorch_support, framework_writer]},
  'pytorch-job': {'sources': files('test-job.c'), 'dependencies': pytorch_support,
                  'suite': 'threads'},
  'pytorch-reference': {'sources': files('test-reference.c'), 'dependencies': pytorch_support},
}
