sim_ge_library = shared_library('ge_executor', 'ge.c',
  dependencies: sim_runtime_inside,
  kwargs: sim_library)
sim_acl_runtime_sources = files('acl-control.c', 'acl-kernels.c', 'acl-memory.c')
sim_acl_impl = shared_library('acl_rt_impl', sim_acl_runtime_sources, 'acl-models.c',
  link_with: sim_ge_library,
  dependencies: [sim_runtime_inside, json_c],
  kwargs: sim_library)
sim_acl_library = shared_library('ascendcl', 'acl.c',
  link_with: [sim_acl_impl, sim_ge_library],
  dependencies: sim_runtime_inside,
  kwargs: sim_library)
sim_hccl_library = shared_library('hccl', 'hccl.c', 'hccl-aicpu.c', 'hccl-ccu.c',
  dependencies: sim_runtime_inside,
  kwargs: sim_library)
sim_mstx_library = shared_library('ms_tools_ext', 'mstx.c',
  dependencies: [sim_headers, threads, dl],
  kwargs: sim_library)

subdir('cann-9.2')

sim_runtime = declare_dependency(
  link_with: [sim_acl_library, sim_ge_library, sim_hccl_library, sim_mstx_library,
              sim_runtime_library],
  dependencies: sim_driver)
