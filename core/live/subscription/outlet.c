#include "live/subscription/outlet.h"

#include "base/fd.h"
#include "base/fifo.h"
#include "base/guest.h"
#include "base/log.h"
#include "base/wait.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define CONGESTED_BYTES ((size_t)32 << 20)
#define MOST_BYTES ((size_t)64 << 20)
#define STALL_NS NP_NS_PER_S
/* A pipe takes this many at once, so its reader never gets part of a record. */
#define RECORDS_AT_ONCE (PIPE_BUF / sizeof(NpOpRecord))

struct NpOutlet {
    NpFd pipe;
    pthread_t thread;
    pthread_mutex_t lock; /* Guards the rest. It is the innermost. */
    pthread_cond_t changed;
    NpFifo queue; /* A record leaves it once it is written. */
    int64_t written_at;
    uint64_t lost;
    bool congested;
    bool broken;
    bool closing;
    bool abandoned; /* Its owner has left, so the outlet's thread frees it. */
};

/* How many outlets are congested, and when one of them last wrote. They guard no other data. */
static atomic_int congested_outlets;
static _Atomic int64_t congestion_moved_at;

static void update_congestion(NpOutlet *outlet)
{
    bool congested = outlet->queue.size >= CONGESTED_BYTES && !outlet->closing;
    if (congested)
        congestion_moved_at = np_now_ns();
    if (congested != outlet->congested)
        congested_outlets += congested ? 1 : -1;
    outlet->congested = congested;
}

void np_outlets_wait_for_room(void)
{
    if (!congested_outlets)
        return;
    NP_KEEP_ERRNO;
    while (congested_outlets && np_now_ns() - congestion_moved_at < STALL_NS)
        g_usleep(1000);
}

static bool write_all(const NpFd *pipe, const char *bytes, size_t size)
{
    while (size) {
        int fd = np_fd_number(pipe);
        ssize_t written = np_write_without_signal(fd, bytes, size);
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (written < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, STALL_NS / NP_NS_PER_MS);
        } else if (written == 0 || errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* Writes records from the front of the queue. It lets go of the lock while it writes. */
static void write_some(NpOutlet *outlet)
{
    NpOpRecord records[RECORDS_AT_ONCE];
    size_t size = MIN(outlet->queue.size, sizeof records);
    np_fifo_peek(&outlet->queue, records, size);
    pthread_mutex_unlock(&outlet->lock);
    for (size_t i = 0; i < size / sizeof *records; i++)
        records[i].signature = np_op_signature(&records[i]);
    bool written = write_all(&outlet->pipe, (const char *)records, size);
    pthread_mutex_lock(&outlet->lock);
    if (!written) {
        outlet->broken = true;
        size = outlet->queue.size;
        outlet->lost += size / sizeof *records;
    }
    np_fifo_drop(&outlet->queue, size);
    update_congestion(outlet);
    outlet->written_at = np_now_ns();
    if (!outlet->queue.size)
        pthread_cond_broadcast(&outlet->changed);
}

static void free_outlet(NpOutlet *outlet)
{
    np_fd_close(&outlet->pipe);
    np_fifo_clear(&outlet->queue);
    pthread_cond_destroy(&outlet->changed);
    pthread_mutex_destroy(&outlet->lock);
    free(outlet);
}

static void *run_outlet(void *data)
{
    NpOutlet *outlet = data;
    pthread_mutex_lock(&outlet->lock);
    while (outlet->queue.size || !outlet->closing) {
        if (outlet->queue.size)
            write_some(outlet);
        else
            pthread_cond_wait(&outlet->changed, &outlet->lock);
    }
    bool abandoned = outlet->abandoned;
    pthread_mutex_unlock(&outlet->lock);
    if (outlet->lost)
        np_log("a subscription lost %" PRIu64 " records: its reader %s", outlet->lost,
               outlet->broken ? "went away" : "fell too far behind");
    if (abandoned)
        free_outlet(outlet);
    return NULL;
}

NpOutlet *np_outlet_open(int fd)
{
    NpOutlet *outlet = malloc(sizeof *outlet);
    if (!outlet)
        return NULL;
    *outlet = (NpOutlet){.pipe = np_fd_adopt(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    np_condition_init(&outlet->changed);
    if (outlet->pipe.number >= 0 &&
        np_thread_start(&outlet->thread, "npuprof-outlet", run_outlet, outlet))
        return outlet;
    NP_KEEP_ERRNO;
    free_outlet(outlet);
    return NULL;
}

bool np_outlet_writes_to(const NpOutlet *outlet, int fd)
{
    return np_fd_is_same_file(&outlet->pipe, fd);
}

void np_outlet_add(NpOutlet *outlet, const NpOpRecord *record)
{
    pthread_mutex_lock(&outlet->lock);
    if (outlet->broken || !np_fifo_push(&outlet->queue, record, sizeof *record, MOST_BYTES))
        outlet->lost++;
    if (!outlet->congested)
        update_congestion(outlet);
    pthread_mutex_unlock(&outlet->lock);
}

void np_outlet_wake(NpOutlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    if (outlet->queue.size)
        pthread_cond_broadcast(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
}

void np_outlet_flush(NpOutlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    pthread_cond_broadcast(&outlet->changed);
    for (int64_t since = np_now_ns(); outlet->queue.size;) {
        int64_t deadline = MAX(since, outlet->written_at) + STALL_NS;
        if (np_now_ns() >= deadline)
            break;
        np_wait_until(&outlet->changed, &outlet->lock, deadline);
    }
    pthread_mutex_unlock(&outlet->lock);
}

void np_outlet_close(NpOutlet *outlet)
{
    np_outlet_flush(outlet);
    pthread_t thread = outlet->thread;
    pthread_mutex_lock(&outlet->lock);
    bool abandoned = outlet->abandoned = outlet->queue.size > 0;
    outlet->closing = true;
    update_congestion(outlet);
    pthread_cond_broadcast(&outlet->changed);
    pthread_mutex_unlock(&outlet->lock);
    if (abandoned) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    free_outlet(outlet);
}
