install_data('npuprof.ini', install_dir: config_dir)
install_subdir('profiles', install_dir: data_dir)
