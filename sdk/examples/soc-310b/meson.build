project('soc-310b', 'c', version: '1.0.0', license: 'Apache-2.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized'])

npuprof = dependency('npuprof')
plugin_dir = 'lib/npuprof/plugins'

shared_library('soc-310b', 'soc-310b.c',
  name_prefix: '',
  dependencies: npuprof,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,now', '-Wl,-z,nodelete'],
  install: true, install_dir: plugin_dir)
shared_library('soc-310b.sim', 'model.c',
  name_prefix: '',
  dependencies: dependency('npuprof-sim'),
  install: true, install_dir: plugin_dir)

# These go beside the library, so that the build folder can be named in [plugins] path.
foreach file : ['soc-310b.ini', 'soc-310b.samples']
  configure_file(input: file, output: file, copy: true, install_dir: plugin_dir)
endforeach
