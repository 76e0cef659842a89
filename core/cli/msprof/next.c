/* Hands a command line that we do not serve to the vendor's msprof. */
#include "base/log.h"
#include "base/strv.h"
#include "cli/launch.h"
#include "cli/msprof/msprof.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Lists the commands that have passed this one on, so that two installations cannot loop. */
#define TRIED_VARIABLE "NPUPROF_MSPROF_TRIED"

static gboolean is_same_file(const char *path, const char *other_path)
{
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

/* The first msprof on the PATH that is not among `tried`. */
static char *find_next(char *const *tried)
{
    const char *search_path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(search_path ? search_path : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(**folder ? *folder : ".", "msprof", NULL);
        gboolean usable = g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
        for (char *const *earlier = tried; usable && *earlier; earlier++)
            usable = !is_same_file(path, *earlier);
        if (usable)
            return g_steal_pointer(&path);
    }
    return NULL;
}

void np_msprof_pass_on(char *const *arguments, const char *reason)
{
    g_auto(GStrv) environment = np_launch_prepend(np_launch_without_libraries(g_get_environ()),
                                                  TRIED_VARIABLE, NP_MSPROF_FOLDER "/msprof");
    g_auto(GStrv) tried = g_strsplit(g_environ_getenv(environment, TRIED_VARIABLE), ":", -1);
    g_autofree char *next = find_next(tried);
    if (!next) {
        np_log("%s. No other msprof is on the PATH to take this command", reason);
        return;
    }
    np_log("%s. Running %s", reason, next);
    g_autoptr(GPtrArray) words = np_strv_new();
    np_strv_add(words, next);
    np_strv_addv(words, (const char *const *)arguments);
    g_auto(GStrv) argv = np_strv_end(words);
    execve(next, argv, environment);
    np_log("cannot run %s: %s", next, g_strerror(errno));
}
