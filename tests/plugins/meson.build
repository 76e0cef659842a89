# Each is fixture.c with one defect. They get their manifests from the tests.
fixtures = []
foreach defect : ['none', 'oldest', 'newest', 'too_new', 'too_old', 'too_short', 'no_decoder',
                  'no_stop', 'misnamed', 'no_descriptor', 'unresolved', 'declines']
  fixtures += shared_module(defect, 'fixture.c', name_prefix: '',
    c_args: ['-DDEFECT_' + defect.to_upper(), '-DNAME="@0@"'.format(defect)],
    dependencies: sdk, gnu_symbol_visibility: 'hidden')
endforeach

fixtures += shared_module('soc-x1', 'broken-chip.c', name_prefix: '', dependencies: sdk)
fixtures += shared_module('soc-x1.sim', '../../sdk/examples/soc-x1/model.c', name_prefix: '',
  dependencies: sim_driver)

fixtures += shared_module('notes', 'notes.c', name_prefix: '', dependencies: sdk_headers)

plugin_support = declare_dependency(
  link_with: static_library('plugin-support', 'chips.c', dependencies: support,
    c_args: '-DFIXTURE_DIR="@0@"'.format(meson.current_build_dir())),
  dependencies: output)

foreach name : ['channels', 'columns', 'decoders', 'kit', 'registry', 'resync']
  tests += {'plugin-' + name: {
    'sources': files('test-@0@.c'.format(name)),
    'dependencies': plugin_support,
    'depends': fixtures,
    'suite': name == 'registry' ? ['threads'] : [],
  }}
endforeach

# A chip's tests are in its folder: its samples, and the jobs that the kit runs on its model.
foreach chip : ['soc-310b', 'soc-310p', 'soc-910a', 'soc-910b', 'soc-950']
  tests += {chip: {'sources': files('test-chip.c'), 'c_args': '-DCHIP="@0@"'.format(chip)}}
endforeach

tests += {'plugin-tables': {'sources': files('test-tables.c', '../analysis/builder.c'),
                            'dependencies': plugin_support, 'depends': fixtures,
                            'suite': 'threads'}}

tests += {'plugin-example': {'sources': files('test-example.c'), 'dependencies': sqlite,
                             'c_args': '-DEXAMPLE_DIR="@0@"'.format(example_module_dir),
                             'depends': example_module}}

# It runs the build machine's compilers, and loads what they make.
if not meson.is_cross_build()
  tests += {'plugin-sdk': {
    'sources': files('test-sdk.c'),
    'c_args': '-DCOMPILER="@0@"'.format(cc.cmd_array()[-1]),
  }}
endif
