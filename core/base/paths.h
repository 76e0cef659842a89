/* The installed tree, found from where the engine's own library was loaded. */
#pragma once

/* Absolute path of `relative`, such as "lib/npuprof/plugins". The caller frees it. */
char *np_installed_path(const char *relative);

/* Sets the prefix for programs that link the engine from the build folder, before any thread. */
void np_set_installed_prefix(const char *path);
