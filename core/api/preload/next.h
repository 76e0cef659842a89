#pragma once

/*
 * The definition that follows the preloaded forwarder of libnpuprof-op.so in the search order, or
 * NULL. Only the forwarder can ask for it, since the library behind it is loaded locally. This
 * function itself is NULL in a process without the forwarder.
 */
__attribute__((weak, visibility("default"))) void *np_preload_next(const char *name);
