install_man('npuprof.1')
install_data('npuprof.bash', rename: 'npuprof', install_dir: 'share/bash-completion/completions')
install_data('npuprof.zsh', rename: '_npuprof', install_dir: 'share/zsh/site-functions')
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: 'share/doc/npuprof')
install_subdir('../docs', install_dir: 'share/doc/npuprof')

# The notes beside the code that the manual links to.
foreach folder : ['core/analysis', 'core/collect', 'core/report', 'plugins/modules/host-sys',
                  'sdk/sim', 'tests/fuzz', 'tests/soak']
  install_data('..' / folder / 'README.md', install_dir: 'share/doc/npuprof' / folder)
endforeach
