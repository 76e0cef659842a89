install_subdir('include/npuprof', install_dir: get_option('includedir'))
sim_headers = declare_dependency(include_directories: 'include', dependencies: sdk_headers)
