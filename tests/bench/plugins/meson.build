benchmark('decoders',
  executable('bench-decoders', 'bench-decoders.c', dependencies: [bench, output]))
