install_subdir('npuprof', install_dir: get_option('includedir'))

# compat/ is on the path too, so that programs include the vendor's headers by the vendor's names.
sdk_headers = declare_dependency(include_directories: include_directories('.', 'npuprof/compat'))
