# Built for the tests. Users get the sources, which docs/modules.md builds against the SDK.
example_module = shared_library('page-faults', 'page-faults.c',
  name_prefix: '', dependencies: sdk_headers,
  gnu_symbol_visibility: 'hidden', link_args: guest_link_args)
configure_file(input: 'page-faults.ini', output: 'page-faults.ini', copy: true)
install_data('page-faults.c', 'page-faults.ini', install_dir: data_dir / 'examples/module')
example_module_dir = meson.current_build_dir()
