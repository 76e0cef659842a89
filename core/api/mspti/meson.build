# It brings libprofapi.so along, so that preloading it is enough for the runtime to report to us.
# The old kind of rpath puts ours ahead of CANN's, which is on LD_LIBRARY_PATH.
mspti_library = shared_library('mspti',
  'activity.c', 'call.c', 'callbacks.c', 'interposers.c', 'walk.c',
  dependencies: engine,
  link_args: [guest_link_args, '-Wl,--no-as-needed', profapi_library.full_path(), '-Wl,--as-needed',
              '-Wl,--disable-new-dtags',
              '-Wl,--version-script=' + meson.current_source_dir() / 'libmspti.map'],
  link_depends: ['libmspti.map', profapi_library],
  install: true, install_dir: compat_dir, install_rpath: '$ORIGIN:$ORIGIN/..')
