# What chips share. It is static, so that a plugin stays one file that needs nothing beside it.
chip_helpers = static_library('npuprof-chip',
  files('chip-tables.c', 'formats.c', 'hwts.c',
        'readers.c', 'readers-cores.c', 'readers-engines.c', 'readers-links.c', 'readers-network.c',
        'readers-soc.c', 'readers-system.c', 'readers-tasks.c', 'readers-traffic.c',
        'readers-usage.c', 'records.c', 'rows.c', 'rows-counters.c', 'rows-l2.c', 'rows-qos.c',
        'rows-replay.c', 'rows-scheduler.c', 'rows-system.c', 'stars.c', 'task-records.c'),
  dependencies: sdk_headers,
  pic: true, gnu_symbol_visibility: 'hidden',
  install: true, install_dir: 'lib')

sdk = declare_dependency(link_with: chip_helpers, dependencies: [sdk_headers, dl],
  version: meson.project_version())
meson.override_dependency('npuprof', sdk)

configure_file(input: 'npuprof.pc.in', output: 'npuprof.pc', configuration: pkg_config_values,
  install_dir: 'lib/pkgconfig')

# For shared_library(): unlike shared_module(), it refuses unresolved symbols.
chip_plugin = {
  'name_prefix': '',
  'dependencies': sdk,
  'gnu_symbol_visibility': 'hidden',
  'link_args': guest_link_args,
  'install': true,
  'install_dir': plugin_dir,
}

install_data('samplers.ini', install_dir: plugin_dir)
