stand_ins = []
foreach omitted : range(8)
  stand_ins += shared_module('stand-in-@0@'.format(omitted), 'stand-in.c',
    c_args: '-DOMIT=@0@'.format(omitted), dependencies: sdk_headers)
endforeach

counted_calls = declare_dependency(
  link_args: ['-Wl,--wrap=dlopen,--wrap=dlsym,--wrap=dlclose', '-Wl,--export-dynamic'])
tests += {'loader': {
  'sources': files('test-loader.c'),
  'c_args': ['-DSTAND_IN_DIR="@0@"'.format(meson.current_build_dir())],
  'dependencies': [loader, counted_calls],
  'depends': stand_ins,
}}
