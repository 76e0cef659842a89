#include "capture/write/ring.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "capture/write/files.h"
#include "capture/write/metadata.h"
#include "capture/write/pool-folder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STATE_FILE "state"
#define SMALLEST_SIZE (UINT64_C(8) << 20)

/* Locks on the open file of state. A mapping keeps one after its descriptor is closed. */
enum {
    JOB_BYTE,
    WATCHER_BYTE
};

static struct flock byte_lock(short type, off_t byte)
{
    return (struct flock){.l_type = type, .l_start = byte, .l_len = 1};
}

static uint64_t own_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

/* What the launchers give to all ranks of a job. A process without a rank is a job of its own. */
static uint32_t identify_job(int64_t rank)
{
    static const char *const variables[] = {"MASTER_ADDR",    "MASTER_PORT",   "SLURM_JOB_ID",
                                            "PMIX_NAMESPACE", "SLURM_STEP_ID", "RANK_TABLE_FILE"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_string_append_printf(text, "%s\n", secure_getenv(variables[i]) ?: "");
    if (rank < 0)
        g_string_append_printf(text, "%s %d", g_get_host_name(), (int)getpid());
    return g_str_hash(text->str);
}

static NpRing *new_ring(const char *folder, NpRingState *state, int fd)
{
    NpRing *ring = g_new(NpRing, 1);
    *ring = (NpRing){g_strdup(folder), g_build_filename(folder, NP_RING_CAPTURE, NULL), state, fd};
    return ring;
}

static int open_state(const char *folder, int flags)
{
    g_autofree char *path = g_build_filename(folder, STATE_FILE, NULL);
    return open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, S_IRUSR | S_IWUSR);
}

static NpRingState *map_state(int fd)
{
    void *state = mmap(NULL, sizeof(NpRingState), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return state == MAP_FAILED ? NULL : state;
}

static NpRingState *create_state(const char *folder)
{
    NpFd file = np_fd_adopt(open_state(folder, O_CREAT | O_EXCL));
    struct flock owner = byte_lock(F_WRLCK, JOB_BYTE);
    bool ready = file.number >= 0 && np_file_may_grow_to(sizeof(NpRingState)) &&
                 fcntl(file.number, F_OFD_SETLK, &owner) == 0 &&
                 np_file_allocate(file.number, sizeof(NpRingState));
    NpRingState *state = ready ? map_state(file.number) : NULL;
    /* A child must neither write here nor keep the ring looking alive. */
    if (state)
        madvise(state, sizeof *state, MADV_DONTFORK);
    np_fd_close(&file);
    return state;
}

static NpRing *create_in(const char *parent, uint64_t size)
{
    if (!np_pool_folder_has_room(parent, size, NULL))
        return NULL;
    g_autofree char *folder = np_pool_folder_ring_template(parent, size);
    if (!mkdtemp(folder))
        return NULL;
    /* Asked again now that this ring is counted, because the ranks of a job start together. */
    NpRingState *state = np_pool_folder_has_room(parent, 0, NULL) ? create_state(folder) : NULL;
    if (state)
        return new_ring(folder, state, -1);
    np_remove_tree(folder);
    return NULL;
}

NpRing *np_ring_create(const NpRingSettings *settings, GError **error)
{
    g_auto(GStrv) parents = np_pool_folders(NULL);
    for (uint64_t size = settings->size; size >= SMALLEST_SIZE; size /= 2) {
        for (char **parent = parents; *parent; parent++) {
            NpRing *ring = create_in(*parent, size);
            if (!ring)
                continue;
            NpRingState *state = ring->state;
            state->pid = getpid();
            state->rank = (int32_t)np_launcher_rank();
            state->pid_namespace = own_pid_namespace();
            state->job = identify_job(state->rank);
            state->started_ns = np_clock_ns(CLOCK_MONOTONIC_RAW);
            state->settings = *settings;
            state->settings.size = size;
            state->retention.limit = size;
            state->retention.keep_ns = settings->keep_ns;
            state->magic = NP_RING_MAGIC;
            return ring;
        }
    }
    g_autofree char *tried = g_strjoinv(", ", parents);
    np_fail(error, NP_ERROR_FAILED,
            "none of %s has room for it; set NPUPROF_POOL_DIR to a local folder that has", tried);
    return NULL;
}

NpRing *np_ring_open(const char *folder, GError **error)
{
    int fd = open_state(folder, 0);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        np_fail_errno(error, "cannot open the recorder in %s", folder);
        return NULL;
    }
    NpRingState *state = status.st_size == sizeof *state ? map_state(fd) : NULL;
    g_autoptr(NpRing) ring = new_ring(folder, state, fd);
    if (state && state->magic == NP_RING_MAGIC)
        return g_steal_pointer(&ring);
    np_fail(error, NP_ERROR_INVALID, "the recorder in %s is starting, or is another release's",
            folder);
    return NULL;
}

void np_ring_free(NpRing *ring)
{
    if (ring->state)
        munmap(ring->state, sizeof *ring->state);
    if (ring->fd >= 0)
        close(ring->fd);
    g_free(ring->folder);
    g_free(ring->capture);
    g_free(ring);
}

char *np_ring_folder_of(const char *path)
{
    return g_pattern_match_simple("/*" NP_RING_NAME_PREFIX "*/" STATE_FILE, path)
               ? g_path_get_dirname(path)
               : NULL;
}

bool np_ring_job_is_alive(const NpRing *ring)
{
    struct flock lock = byte_lock(F_RDLCK, JOB_BYTE);
    return fcntl(ring->fd, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

void np_ring_wait_for_job(const NpRing *ring)
{
    struct flock lock = byte_lock(F_RDLCK, JOB_BYTE);
    TEMP_FAILURE_RETRY(fcntl(ring->fd, F_OFD_SETLKW, &lock));
}

bool np_ring_shares_our_pids(const NpRing *ring)
{
    return ring->state->pid_namespace == own_pid_namespace();
}

int np_ring_claim(const NpRing *ring)
{
    NpFd file = np_fd_adopt(open_state(ring->folder, 0));
    struct flock lock = byte_lock(F_WRLCK, WATCHER_BYTE);
    if (file.number < 0 || fcntl(file.number, F_OFD_SETLK, &lock) == 0)
        return file.number;
    int cause = errno;
    np_fd_close(&file);
    errno = cause;
    return -1;
}

/* The writer fills the copy that is not current, so one that is still current and equal is whole.
 */
void np_ring_read_checkpoint(const NpRing *ring, NpCheckpoint *checkpoint)
{
    const NpWriterState *writer_state = &ring->state->writer_state;
    for (;;) {
        uint32_t current = writer_state->current & 1;
        const NpCheckpoint *shared = &writer_state->checkpoints[current];
        checkpoint->stream_count = MIN(shared->stream_count, NP_STREAMS_MAX);
        size_t size = checkpoint->stream_count * sizeof *shared->streams;
        memcpy(checkpoint->streams, shared->streams, size);
        if ((writer_state->current & 1) == current &&
            memcmp(checkpoint->streams, shared->streams, size) == 0)
            return;
    }
}

static void wake_all(NpSharedCount *count)
{
    syscall(SYS_futex, count, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

uint32_t np_shared_count_raise(NpSharedCount *count)
{
    uint32_t raised = ++*count;
    wake_all(count);
    return raised;
}

void np_shared_count_set(NpSharedCount *count, uint32_t value)
{
    *count = value;
    wake_all(count);
}

void np_shared_count_wait(NpSharedCount *count, uint32_t seen, int64_t timeout_ns)
{
    struct timespec timeout = np_timespec(MAX(timeout_ns, 0));
    syscall(SYS_futex, count, FUTEX_WAIT, seen, &timeout, NULL, 0);
}
