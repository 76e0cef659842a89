# From CANN 9.2, ACL's Impl functions are inside libruntime.so, which binds its own calls to itself
# (src/runtime/cmake/runtime.cmake in hicann/runtime). These two replace those of the folder above.
sim_in_9_2 = {'install': true, 'install_dir': sim_dir / 'cann-9.2', 'install_rpath': '$ORIGIN:$ORIGIN/..'}

shared_library('runtime',
  objects: [sim_runtime_library.extract_all_objects(recursive: false),
            sim_acl_impl.extract_objects(sim_acl_runtime_sources)],
  dependencies: [sim_driver, glib, json_c, threads, dl],
  link_args: [sim_link_args, '-Wl,-Bsymbolic-functions'],
  kwargs: sim_in_9_2)

shared_library('acl_rt_impl',
  objects: sim_acl_impl.extract_objects('acl-models.c'),
  link_with: sim_ge_library,
  dependencies: sim_runtime_inside,
  link_args: sim_link_args,
  kwargs: sim_in_9_2)
