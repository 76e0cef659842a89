shared_library('ascend_hal',
  objects: sim_driver_library.extract_all_objects(recursive: false),
  dependencies: [glib, threads],
  link_args: [sim_link_args, '-Wl,--version-script=' + meson.current_source_dir() / 'required.map'],
  link_depends: 'required.map',
  install: true, install_dir: sim_dir / 'minimal')
