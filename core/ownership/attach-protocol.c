#include "ownership/attach-protocol.h"

#include "base/error.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* The password database comes first, since that is where the vendor's client looks. */
static char *socket_folder(void)
{
    const char *chosen = secure_getenv("NPUPROF_SOCKET_DIR");
    if (chosen && *chosen)
        return g_strdup(chosen);
    struct passwd entry, *found = NULL;
    char strings[4096];
    getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found);
    return g_strdup(found ? found->pw_dir : secure_getenv("HOME"));
}

gboolean np_attach_address(long key, struct sockaddr_un *address, GError **error)
{
    g_autofree char *folder = socket_folder();
    if (!folder)
        return np_fail(error, NP_ERROR_FAILED,
                       "this user has no home folder for the socket; set NPUPROF_SOCKET_DIR");
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = g_snprintf(address->sun_path, sizeof address->sun_path,
                            "%s/dynamic_profiling_socket_%ld", folder, key);
    if ((size_t)length >= sizeof address->sun_path)
        return np_fail(error, NP_ERROR_FAILED,
                       "%s is too long a path for a socket; set NPUPROF_SOCKET_DIR", folder);
    return TRUE;
}
