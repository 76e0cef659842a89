# `npuprof env` and `record` put this folder on PYTHONPATH. The wheel takes its package from here.
python_dir = private_dir / 'python'
install_data('sitecustomize.py', '_npuprof_startup.py', install_dir: python_dir)
install_subdir('npuprof', install_dir: python_dir, exclude_directories: '__pycache__')
