install_subdir('npuprof', install_dir: get_option('includedir'))

# compat/ is on the path too, so that programs include the vendor's headers by the vendor's names.
sdk_headers = declare_dependency(include_directories: include_directories('.', 'npuprof/compat'))

sanitize = get_option('b_sanitize')
# The pkg-config files come from templates, as Meson makes relocatable ones only from 0.63.
pkg_config_values = {'version': meson.project_version(), 'plugin_dir': plugin_dir,
                     'sanitizer': sanitize == 'none' ? '' : ' -fsanitize=' + sanitize}
