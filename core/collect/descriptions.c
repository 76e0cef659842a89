#include "collect/descriptions.h"

#include "base/fork.h"
#include "capture/layouts.h"
#include "capture/write/slices.h"

#include <glib.h>
#include <npuprof/compat/prof_records.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

/* Address space only: pages come in as they are used. A task takes 72 bytes, or 700 with shapes. */
#define CAPACITY ((size_t)128 << 20)

typedef struct {
    /* The size of the report, which follows. Released when that is complete. */
    _Atomic uint32_t size;
    uint32_t kind;
} Header;

static struct {
    char *bytes;         /* NULL if there was no address space. Set before `keeping`. */
    _Atomic size_t used; /* A writer takes its place by moving this. */
    atomic_bool keeping;
    atomic_uint writers; /* The memory stays while there are any. */
    atomic_bool incomplete;
    _Atomic int64_t graph_seen_ns;    /* The latest report of a graph, or the first report; or 0. */
    size_t closed_at[NP_HOST_DEVICE]; /* For each device, `used` when it was last closed. */
} store;

void np_descriptions_keep(bool keep)
{
    if (keep == store.keeping)
        return;
    if (keep) {
        void *bytes = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        store.bytes = bytes == MAP_FAILED ? NULL : bytes;
        store.keeping = true;
        return;
    }
    store.keeping = false;
    while (store.writers)
        sched_yield();
    if (store.bytes)
        munmap(store.bytes, CAPACITY);
    store.used = 0;
    store.incomplete = false;
    store.graph_seen_ns = 0;
    memset(store.closed_at, 0, sizeof store.closed_at);
}

static bool note_graph(int64_t now_ns)
{
    store.graph_seen_ns = now_ns;
    return true;
}

/*
 * GE also calls the nodes of single operators unaging, at every launch of an eager job. A graph's
 * nodes come soon after its model or its tasks, or as soon as task time turns on.
 */
static bool follows_graph(int64_t now_ns)
{
    return store.graph_seen_ns ? now_ns - store.graph_seen_ns < NP_GRAPH_MARGIN_NS
                               : note_graph(now_ns);
}

static bool describes_graph(NpEntryKind kind, const void *record, int64_t now_ns)
{
    /* Every kind of report begins like a call. */
    struct MsprofApi head;
    memcpy(&head, record, offsetof(struct MsprofApi, threadId));
    switch (head.level) {
    case MSPROF_REPORT_MODEL_LEVEL:
        return (kind != NP_ENTRY_API || head.type == MSPROF_REPORT_MODEL_LOAD_TYPE) &&
               note_graph(now_ns);
    case MSPROF_REPORT_NODE_LEVEL:
        return (kind != NP_ENTRY_API || head.type == MSPROF_REPORT_NODE_LAUNCH_TYPE) &&
               follows_graph(now_ns);
    case MSPROF_REPORT_HCCL_NODE_LEVEL:
        return follows_graph(now_ns);
    case MSPROF_REPORT_RUNTIME_LEVEL:
        return kind != NP_ENTRY_API && note_graph(now_ns);
    default:
        return false;
    }
}

static size_t extent_of(uint32_t size)
{
    G_STATIC_ASSERT(sizeof(Header) == sizeof(NpEntry));
    return np_entry_extent(size);
}

static void append(NpEntryKind kind, const void *record, uint32_t size)
{
    size_t offset = store.used;
    do {
        if (!store.bytes || extent_of(size) > CAPACITY - offset) {
            store.incomplete = true;
            return;
        }
    } while (!atomic_compare_exchange_weak(&store.used, &offset, offset + extent_of(size)));
    Header *header = (Header *)(store.bytes + offset);
    memcpy(header + 1, record, size);
    header->kind = kind;
    atomic_store_explicit(&header->size, size, memory_order_release);
}

void np_descriptions_add(NpEntryKind kind, const void *record, uint32_t size, int64_t now_ns)
{
    if (!store.keeping || !describes_graph(kind, record, now_ns))
        return;
    store.writers++;
    if (store.keeping)
        append(kind, record, size);
    store.writers--;
}

void np_descriptions_close_device(uint32_t device)
{
    store.closed_at[device] = store.used;
}

/* Waits for its writer, which has only a copy to finish. */
static const Header *header_at(size_t offset)
{
    Header *header = (Header *)(store.bytes + offset);
    while (!atomic_load_explicit(&header->size, memory_order_acquire))
        sched_yield();
    return header;
}

/* NULL unless the report is the runtime's, and of this type. */
static const struct MsprofCompactInfo *runtime_report(const Header *header, uint32_t type)
{
    const struct MsprofCompactInfo *report = (const void *)(header + 1);
    return header->kind == NP_ENTRY_COMPACT && report->level == MSPROF_REPORT_RUNTIME_LEVEL &&
                   report->type == type
               ? report
               : NULL;
}

static void *stream_key(uint16_t device, uint16_t stream)
{
    return GUINT_TO_POINTER((guint)device << 16 | stream);
}

/* For each stream, the offset at which its graph was last destroyed. */
static GHashTable *find_destroyed(size_t end)
{
    GHashTable *destroyed = g_hash_table_new(NULL, NULL);
    for (size_t offset = 0; offset < end; offset += extent_of(header_at(offset)->size)) {
        const struct MsprofCompactInfo *report =
            runtime_report(header_at(offset), NP_CAPTURED_STREAM_TYPE);
        const struct MsprofCaptureStreamInfo *info = report ? (void *)report->data.info : NULL;
        if (info && info->captureStatus)
            g_hash_table_insert(destroyed, stream_key(info->deviceId, info->modelStreamId),
                                GSIZE_TO_POINTER(offset));
    }
    return destroyed;
}

/* Such a task would lend its name to whatever has its ids now. */
static bool is_stale_task(size_t offset, GHashTable *destroyed)
{
    const struct MsprofCompactInfo *report = runtime_report(header_at(offset), NP_TRACK_TYPE);
    if (!report)
        return false;
    const struct MsprofRuntimeTrack *track = &report->data.runtimeTrack;
    void *destroyed_at =
        g_hash_table_lookup(destroyed, stream_key(track->deviceId, track->streamId));
    return offset < GPOINTER_TO_SIZE(destroyed_at) ||
           (track->deviceId < NP_HOST_DEVICE && offset < store.closed_at[track->deviceId]);
}

bool np_descriptions_replay(NpDescriptionReader read, void *data)
{
    size_t end = store.used;
    g_autoptr(GHashTable) destroyed = find_destroyed(end);
    for (size_t offset = 0; offset < end; offset += extent_of(header_at(offset)->size)) {
        const Header *header = header_at(offset);
        if (!is_stale_task(offset, destroyed))
            read(data, header->kind, header + 1, header->size);
    }
    return !store.incomplete;
}

/* A copy that another thread had begun will never be finished. */
static void stop_unfinished_copies(void)
{
    if (!atomic_exchange(&store.writers, 0))
        return;
    store.bytes = NULL;
    store.used = 0;
    store.incomplete = true;
}
NP_IN_FORKED_CHILD(stop_unfinished_copies)
