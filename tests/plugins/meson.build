# Each is fixture.c with one defect. They get their manifests from the tests.
fixtures = []
foreach defect : ['none', 'oldest', 'newest', 'too_new', 'too_old', 'too_short', 'no_decoder',
                  'no_stop', 'misnamed', 'no_descriptor', 'unresolved', 'declines', 'leaks',
                  'no_rollback', 'forgets_cut_records']
  fixtures += shared_module(defect, 'fixture.c', name_prefix: '',
    c_args: ['-DDEFECT_' + defect.to_upper(), '-DNAME="@0@"'.format(defect)],
    dependencies: sdk, gnu_symbol_visibility: 'hidden')
endforeach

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
