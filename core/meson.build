# Each folder uses only those listed before it.
core_include = include_directories('.')

engine_sources = [] # What runs in the profiled program.
reader_sources = [] # What turns a capture's files into tables.
output_sources = [] # What is made of the tables, and all else that only the command needs.
subdir('base')
subdir('table')
subdir('config')
subdir('driver')
subdir('metric')
subdir('plugin')
subdir('capture')
subdir('analysis')
subdir('recorder')
subdir('collect')
subdir('bus')
subdir('control')
subdir('marks')
subdir('ownership')
subdir('live')
subdir('operator')
subdir('replay')

# One shared object, so that every adapter in a process reaches the same engine.
engine_dependencies = [sdk_headers, glib, json_c, threads, dl, libm]
# TLS descriptors are as cheap as static TLS, yet never fail a dlopen for lack of room.
engine_c_args = cc.get_supported_arguments('-mtls-dialect=gnu2')
engine_library = shared_library('npuprof', engine_sources,
  include_directories: core_include,
  c_args: [engine_c_args, lto_c_args],
  dependencies: [engine_dependencies, inih, ltdl],
  link_args: [guest_link_args, lto_link_args, '-Wl,-Bsymbolic-functions',
              '-Wl,--version-script=' + meson.current_source_dir() / 'engine.map'],
  link_depends: 'engine.map',
  install: true, install_dir: private_dir)
core_headers = declare_dependency(include_directories: core_include, compile_args: engine_c_args,
  dependencies: engine_dependencies)
engine = declare_dependency(link_with: engine_library, dependencies: core_headers)

# The engine exports only what engine.map lists, so whatever reads captures links an archive. It has
# the engine's objects too, for settings and plugins. A recording must go through the shared object.
reader_library = static_library('npuprof-reader', reader_sources, c_args: lto_c_args,
  objects: engine_library.extract_all_objects(recursive: false),
  dependencies: [core_headers, inih, ltdl])
reader = declare_dependency(link_with: reader_library, dependencies: core_headers)

output_dependencies = [core_headers, sqlite]
subdir('output')
subdir('archive')
subdir('dump')
subdir('derive')
subdir('export')
subdir('report')
subdir('conformance')
subdir('query')
output = declare_dependency(
  link_with: static_library('npuprof-output', output_sources, c_args: lto_c_args,
    dependencies: output_dependencies),
  dependencies: output_dependencies)

subdir('api/host')
subdir('api/mspti')
subdir('api/op')
subdir('api/preload')
subdir('cli')
