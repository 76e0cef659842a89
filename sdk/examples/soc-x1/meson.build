project('soc-x1', 'c', version: '1.0.0', license: 'Apache-2.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized'])

plugin_dir = 'lib/npuprof/plugins'
library = {'name_prefix': '', 'gnu_symbol_visibility': 'hidden',
           'link_args': ['-Wl,-z,now', '-Wl,-z,nodelete'], 'install': true, 'install_dir': plugin_dir}

shared_library('soc-x1', 'soc-x1.c', dependencies: dependency('npuprof'), kwargs: library)
shared_library('soc-x1.sim', 'model.c', dependencies: dependency('npuprof-sim'), kwargs: library)

# These go beside the libraries, so that the build folder can be named in [plugins] path.
foreach file : ['soc-x1.ini', 'soc-x1.samples']
  configure_file(input: file, output: file, copy: true, install_dir: plugin_dir)
endforeach
