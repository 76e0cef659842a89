if meson.is_cross_build()
  tests += {'same-exports': {'sources': files('test-same-exports.c')}}
endif
