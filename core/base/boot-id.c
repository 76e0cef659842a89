#include "base/boot-id.h"

#include "base/fd.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

void np_read_boot_id(char id[NP_BOOT_ID_SIZE])
{
    NpFd file = np_fd_adopt(open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
    ssize_t size = read(file.number, id, NP_BOOT_ID_SIZE - 1);
    id[MAX(size, 0)] = '\0';
    np_fd_close(&file);
}
