install_man('npuprof.1')
install_data('npuprof.bash', rename: 'npuprof', install_dir: 'share/bash-completion/completions')
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: 'share/doc/npuprof')
install_subdir('../docs', install_dir: 'share/doc/npuprof')
