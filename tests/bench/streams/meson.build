benchmark('streams',
  executable('bench-streams', 'bench-streams.c', '../../streams/made-up.c', dependencies: bench),
  timeout: 600)
