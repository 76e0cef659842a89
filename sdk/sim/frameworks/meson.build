sim_ge_library = shared_library('ge_executor', 'ge.c',
  dependencies: sim_runtime_inside,
  kwargs: sim_library)
sim_acl_twins = shared_library('acl_rt_impl', 'acl-control.c', 'acl-kernels.c', 'acl-memory.c',
  link_with: sim_ge_library,
  dependencies: [sim_runtime_inside, json_c],
  kwargs: sim_library)
sim_acl_library = shared_library('ascendcl', 'acl.c',
  link_with: [sim_acl_twins, sim_ge_library],
  dependencies: sim_runtime_inside,
  kwargs: sim_library)
sim_hccl_library = shared_library('hccl', 'hccl.c',
  dependencies: sim_runtime_inside,
  kwargs: sim_library)
sim_mstx_library = shared_library('ms_tools_ext', 'mstx.c',
  dependencies: [sim_headers, threads, dl],
  kwargs: sim_library)

sim_runtime = declare_dependency(
  link_with: [sim_acl_library, sim_ge_library, sim_hccl_library, sim_mstx_library,
              sim_runtime_library],
  dependencies: sim_driver)
