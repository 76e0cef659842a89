subdir('module')
subdir('executor')
subdir('tracers')
