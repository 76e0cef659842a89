# Tests use the product as users get it: installed, here under BUILD/stage.
stage_dir = meson.project_build_root() / 'stage'
test('stage', find_program('meson'),
  args: ['install', '-C', meson.project_build_root(), '--destdir', stage_dir, '--no-rebuild',
         '--only-changed', '--quiet'],
  priority: 1000, is_parallel: false)

# Tests look into the engine, so theirs exports everything, and the reader too. It has the real one's
# name, so the adapters that a test loads share it. The samples use the installed engine.
open_engine = declare_dependency(
  link_with: shared_library('npuprof', link_whole: reader_library,
    dependencies: [core_headers, inih, ltdl],
    link_args: [guest_link_args, '-Wl,-Bsymbolic-functions',
                '-Wl,--version-script=' + meson.current_source_dir() / 'support/open-engine.map']),
  dependencies: core_headers)
# The old kind of rpath puts it ahead of the real one, which Meson has on LD_LIBRARY_PATH.
prefer_open_engine = '-Wl,--disable-new-dtags'

test_prefix_arg = '-DTEST_PREFIX="@0@"'.format(stage_dir + get_option('prefix'))
support_library = static_library('test-support', 'support/support.c', 'support/table-dump.c',
  c_args: [test_prefix_arg,
           '-DTEST_EMULATED=@0@'.format(meson.is_cross_build().to_int()),
           '-DTEST_SOURCE_DIR="@0@"'.format(meson.project_source_root())],
  include_directories: include_directories('.'),
  dependencies: core_headers)
support = declare_dependency(
  link_with: support_library,
  include_directories: include_directories('.'),
  dependencies: open_engine)

# A folder adds its programs: tests += {'name': {'sources': files(...), ...}}. Optional keys:
# dependencies, c_args, depends, and suite ('threads' also runs under ThreadSanitizer).
tests = {}
if get_option('fuzzers') # Only they, and the folders whose helpers they use.
  subdir('collect')
  subdir('analysis')
  subdir('fuzz')
  subdir_done()
endif
subdir('base')
subdir('table')
subdir('config')
subdir('loader')
subdir('metric')
subdir('plugins')
subdir('capture')
subdir('collect')
subdir('analysis')
subdir('sim')
subdir('export')
subdir('streams')
subdir('pytorch')
subdir('host-api')
subdir('modules')
subdir('mspti')
subdir('clocks')
subdir('lifecycle')
subdir('operator')
subdir('report')
subdir('query')
subdir('top')
subdir('commands')
subdir('faults')
subdir('recorder')
subdir('python')
subdir('stored')
subdir('fuzz')
subdir('soak')
subdir('manual')
subdir('architectures')

foreach name, program : tests
  test(name,
    executable('test-' + name, program['sources'],
      c_args: program.get('c_args', []),
      link_args: prefer_open_engine,
      dependencies: [support, program.get('dependencies', [])]),
    depends: program.get('depends', []),
    suite: program.get('suite', []),
    env: {'G_SLICE': 'always-malloc'},
    protocol: 'tap',
    timeout: 300)
endforeach

subdir('bench')
