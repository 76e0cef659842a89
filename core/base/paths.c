#include "base/paths.h"

#include "base/guest.h"

#include <dlfcn.h>
#include <glib.h>
#include <limits.h>
#include <stdlib.h>

static char prefix[PATH_MAX] = "/";

/* At load, because the loader's path may be relative and the host may change directory. */
__attribute__((constructor)) static void find_prefix(void)
{
    NP_KEEP_ERRNO;
    Dl_info library;
    char path[PATH_MAX];
    if (!dladdr(prefix, &library) || !realpath(library.dli_fname, path))
        return;
    g_autofree char *above = g_canonicalize_filename("../../..", path);
    np_set_installed_prefix(above);
}

char *np_installed_path(const char *relative)
{
    return g_build_filename(prefix, relative, NULL);
}

void np_set_installed_prefix(const char *path)
{
    g_strlcpy(prefix, path, sizeof prefix);
}
