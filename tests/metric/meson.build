three_kinds = shared_module('three-kinds', 'three-kinds.c', dependencies: [sdk_headers, dl])

tests += {
  'metric-formulas': {'sources': files('test-formulas.c')},
  'metric-manifests': {'sources': files('test-manifests.c'), 'depends': three_kinds,
                       'c_args': '-DTHREE_KINDS="@0@"'.format(three_kinds.full_path())},
}
