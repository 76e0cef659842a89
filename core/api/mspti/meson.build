# It brings libprofapi.so along, so that preloading it is enough for the runtime to report to us.
mspti_library = shared_library('mspti',
  'activity.c', 'call.c', 'callbacks.c', 'interposers.c', 'walk.c',
  dependencies: engine,
  link_with: profapi_library,
  link_args: [guest_link_args,
              '-Wl,--version-script=' + meson.current_source_dir() / 'libmspti.map'],
  override_options: 'b_asneeded=false',
  link_depends: 'libmspti.map',
  install: true, install_dir: compat_dir, install_rpath: '$ORIGIN:$ORIGIN/..')
