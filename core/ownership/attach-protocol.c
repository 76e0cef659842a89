#include "ownership/attach-protocol.h"

#include "base/boot-id.h"
#include "base/error.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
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

char *np_attach_local_prefix(void)
{
    char boot_id[NP_BOOT_ID_SIZE];
    np_read_boot_id(boot_id);
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    return g_strdup_printf(".npuprof_socket_%08x_", g_str_hash(boot_id) ^ (unsigned)pids.st_ino);
}

static gboolean make_address(const char *prefix, long key, struct sockaddr_un *address,
                             GError **error)
{
    g_autofree char *folder = socket_folder();
    if (!folder)
        return np_fail(error, NP_ERROR_FAILED,
                       "this user has no home folder for the socket; set NPUPROF_SOCKET_DIR");
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length =
        g_snprintf(address->sun_path, sizeof address->sun_path, "%s/%s%ld", folder, prefix, key);
    if ((size_t)length >= sizeof address->sun_path)
        return np_fail(error, NP_ERROR_FAILED,
                       "%s is too long a path for a socket; set NPUPROF_SOCKET_DIR", folder);
    return TRUE;
}

gboolean np_attach_address(long key, struct sockaddr_un *address, GError **error)
{
    return make_address("dynamic_profiling_socket_", key, address, error);
}

gboolean np_attach_local_address(long key, struct sockaddr_un *address, GError **error)
{
    g_autofree char *prefix = np_attach_local_prefix();
    return make_address(prefix, key, address, error);
}
