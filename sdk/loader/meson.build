loader_library = static_library('npuprof-loader', 'loader.c', 'acl-json.c',
  dependencies: [sdk_headers, json_c.partial_dependency(compile_args: true, includes: true)],
  pic: true, install: true, install_dir: 'lib')
loader = declare_dependency(link_with: loader_library, dependencies: [sdk_headers, dl])
meson.override_dependency('npuprof-loader', loader)
configure_file(input: 'npuprof-loader.pc.in', output: 'npuprof-loader.pc',
  configuration: pkg_config_values, install_dir: 'lib/pkgconfig')
