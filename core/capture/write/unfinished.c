#include "capture/write/unfinished.h"

#include "base/error.h"
#include "capture/write/files.h"
#include "capture/write/slices.h"

#include <stdio.h>

enum {
    DICTIONARY_SLICE_LIMIT = 64 << 20,
    RECORD_HEADER_SIZE = 8,
};

/* The dead job's type names: "<level>_<type>" to name. */
static const char *look_up_type(void *types, uint16_t level, uint32_t type)
{
    char key[24];
    snprintf(key, sizeof key, "%u_%u", level, type);
    return g_hash_table_lookup(types, key);
}

static void learn_types(GHashTable *types, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *colon = strchr(*line, ':');
        if (colon)
            g_hash_table_insert(types, g_strndup(*line, colon - *line), g_strdup(colon + 1));
    }
}

static GHashTable *read_written_types(const char *capture, const NpWriterState *writer_state)
{
    GHashTable *types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t slice = 0;; slice++) {
        g_autofree char *path =
            np_slice_path(capture, writer_state->streams[NP_STREAM_TYPE_NAMES].name, slice);
        g_autofree char *text = np_file_read_small(path, DICTIONARY_SLICE_LIMIT, NULL);
        if (!text)
            return types;
        learn_types(types, text);
    }
}

static int by_sequence(const void *left, const void *right, void *pool)
{
    const NpChunkHeader *chunks = ((NpPoolFile *)pool)->chunks;
    uint64_t a = chunks[*(const size_t *)left].sequence,
             b = chunks[*(const size_t *)right].sequence;
    return (a > b) - (a < b);
}

/* The entries past the checkpoint, in the order in which the writer would have taken them. */
static GPtrArray *unwritten_entries(NpPoolFile *pool, const NpWriterState *writer_state)
{
    size_t order[NP_CHUNKS];
    for (size_t i = 0; i < NP_CHUNKS; i++)
        order[i] = i;
    qsort_r(order, NP_CHUNKS, sizeof *order, by_sequence, pool);

    const NpCheckpoint *checkpoint = &writer_state->checkpoints[writer_state->current];
    GPtrArray *entries = g_ptr_array_new();
    for (size_t i = 0; i < NP_CHUNKS; i++) {
        size_t chunk = order[i];
        uint64_t sequence = pool->chunks[chunk].sequence;
        size_t used = sequence ? MIN(pool->chunks[chunk].used, np_chunk_size(chunk)) : 0;
        size_t offset = 0;
        if (checkpoint->chunks[chunk].sequence == sequence)
            offset = checkpoint->chunks[chunk].taken & ~7u;
        while (offset + sizeof(NpEntry) <= used) {
            NpEntry *entry = (NpEntry *)(np_chunk_bytes(pool, chunk) + offset);
            offset += np_entry_extent(entry->size);
            gboolean is_line = entry->kind == NP_ENTRY_NAME || entry->kind == NP_ENTRY_TYPE_NAME;
            if (offset <= used &&
                (is_line || entry->size >= MAX(RECORD_HEADER_SIZE, np_entry_preamble(entry))))
                g_ptr_array_add(entries, entry);
        }
    }
    return entries;
}

static void clear_stream(void *data)
{
    NpUnfinishedStream *stream = data;
    g_free(stream->name);
    g_byte_array_unref(stream->tail);
}

/* Routing adds the streams that the writer had not met yet. */
static void follow_writer_state(GArray *streams, const NpWriterState *writer_state)
{
    const NpCheckpoint *checkpoint = &writer_state->checkpoints[writer_state->current];
    for (uint32_t i = streams->len; i < writer_state->stream_count; i++) {
        NpUnfinishedStream stream = {.name = g_strdup(writer_state->streams[i].name),
                                     .tail = g_byte_array_new()};
        if (i < checkpoint->stream_count) {
            stream.slice = checkpoint->streams[i].slice;
            stream.size = checkpoint->streams[i].size;
        }
        g_array_append_val(streams, stream);
    }
}

static void read_tails(NpUnfinishedCapture *unfinished, const char *capture, NpPoolFile *pool,
                       NpWriterState *writer_state)
{
    g_autoptr(GHashTable) types = read_written_types(capture, writer_state);
    g_autoptr(GPtrArray) entries = unwritten_entries(pool, writer_state);
    for (guint i = 0; i < entries->len; i++) {
        const NpEntry *entry = entries->pdata[i];
        if (entry->kind == NP_ENTRY_TYPE_NAME) {
            g_autofree char *line = g_strndup(np_entry_payload(entry), entry->size);
            learn_types(types, line);
        }
    }

    NpRouter router = {writer_state, look_up_type, types};
    follow_writer_state(unfinished->streams, writer_state);
    for (guint i = 0; i < entries->len; i++) {
        const NpEntry *entry = entries->pdata[i];
        uint32_t stream = np_router_stream(&router, entry, np_entry_payload(entry));
        follow_writer_state(unfinished->streams, writer_state);
        uint32_t skip = np_entry_preamble(entry);
        if (stream < unfinished->streams->len)
            g_byte_array_append(g_array_index(unfinished->streams, NpUnfinishedStream, stream).tail,
                                (const uint8_t *)np_entry_payload(entry) + skip,
                                entry->size - skip);
    }
}

/* An empty stream may have a file: records that were written to it, and then got another route. */
static gboolean is_unused(const char *capture, const NpUnfinishedStream *stream)
{
    g_autofree char *path = np_slice_path(capture, stream->name, 0);
    return stream->slice == 0 && stream->size == 0 && stream->tail->len == 0 &&
           !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void read_dead_pool(NpUnfinishedCapture *unfinished, const char *capture, NpPoolFile *pool,
                           NpWriterState *writer_state)
{
    read_tails(unfinished, capture, pool, writer_state);
    np_writer_state_settle(writer_state, unfinished->account);
    for (guint i = unfinished->streams->len; i-- > 0;) {
        const NpUnfinishedStream *stream =
            &g_array_index(unfinished->streams, NpUnfinishedStream, i);
        g_array_index(unfinished->account->streams, NpAccountStream, i).kept += stream->tail->len;
        if (is_unused(capture, stream))
            g_array_remove_index(unfinished->streams, i);
    }
    unfinished->state = NP_UNFINISHED_DEAD;
    unfinished->account->ending = writer_state->stopped ? NP_ENDING_CLEAN : NP_ENDING_RECOVERED;
    unfinished->unix_ns = writer_state->unix_ns;
    unfinished->monotonic_raw_ns = writer_state->monotonic_raw_ns;
}

/* The unfinished mark may name any file, and the streams' names become paths. */
static gboolean writer_state_is_sound(NpWriterState *writer_state)
{
    if (writer_state->current > 1 || writer_state->stream_count > NP_STREAMS_MAX ||
        writer_state->stream_count <= NP_STREAM_TYPE_NAMES || writer_state->unix_ns < 0 ||
        writer_state->monotonic_raw_ns < 0)
        return FALSE;
    writer_state->capture[sizeof writer_state->capture - 1] = '\0';
    for (uint32_t i = 0; i < writer_state->stream_count; i++) {
        char *name = writer_state->streams[i].name;
        name[sizeof writer_state->streams->name - 1] = '\0';
        if (strstr(name, "/.") ||
            !(g_str_has_prefix(name, "host/") || g_str_has_prefix(name, "device_")))
            return FALSE;
    }
    return TRUE;
}

static NpUnfinishedCapture *new_unfinished(const char *capture)
{
    NpUnfinishedCapture *unfinished = g_new0(NpUnfinishedCapture, 1);
    unfinished->streams = g_array_new(FALSE, FALSE, sizeof(NpUnfinishedStream));
    g_array_set_clear_func(unfinished->streams, clear_stream);
    unfinished->account = np_account_read(capture, NULL) ?: np_account_new();
    return unfinished;
}

NpUnfinishedCapture *np_unfinished_of_ring(const char *capture, const NpWriterState *ring_state)
{
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, NULL);
    g_auto(NpDeadPool) dead = {0};
    g_autofree NpWriterState *writer_state = g_memdup(ring_state, sizeof *writer_state);
    if (!mark || !np_pool_file_wait_for_death(mark->pool, &dead) ||
        !np_pool_file_is_whole(dead.pool) || !writer_state_is_sound(writer_state))
        return NULL;
    NpUnfinishedCapture *unfinished = new_unfinished(capture);
    read_dead_pool(unfinished, capture, dead.pool, writer_state);
    return unfinished;
}

static NpUnfinishedCapture *open_unfinished(const char *capture, const NpUnfinishedMark *mark,
                                            NpPoolAccess access, NpDeadPool *dead, GError **error)
{
    NpPoolState state =
        mark->locked ? NP_POOL_ALIVE : np_pool_file_open(mark->pool, access, dead, error);
    if (state == NP_POOL_UNREADABLE)
        return NULL;
    if (dead->pool &&
        (dead->pool->writer_state.token != mark->token || !np_pool_file_is_whole(dead->pool) ||
         !writer_state_is_sound(&dead->pool->writer_state)))
        np_dead_pool_clear(dead);

    NpUnfinishedCapture *unfinished = new_unfinished(capture);
    if (dead->pool) {
        read_dead_pool(unfinished, capture, dead->pool, &dead->pool->writer_state);
    } else if (state == NP_POOL_ALIVE ||
               (mark->renewed_elsewhere && unfinished->account->ending == NP_ENDING_NONE)) {
        unfinished->state = NP_UNFINISHED_RUNNING;
    } else {
        unfinished->state = NP_UNFINISHED_POOL_LOST;
        /* Any other ending was written by a stop or a recovery that got to its last step. */
        if (unfinished->account->ending == NP_ENDING_NONE)
            unfinished->account->ending = NP_ENDING_POOL_LOST;
    }
    return unfinished;
}

NpUnfinishedCapture *np_unfinished_claim(const char *capture, const NpUnfinishedMark *mark,
                                         NpDeadPool *dead, GError **error)
{
    return open_unfinished(capture, mark, NP_POOL_CLAIM, dead, error);
}

NpUnfinishedCapture *np_unfinished_open(const char *capture, GError **error)
{
    g_autoptr(NpUnfinishedMark) mark = np_unfinished_mark_read(capture, error);
    if (!mark)
        return NULL;
    g_auto(NpDeadPool) dead = {0};
    g_autoptr(NpUnfinishedCapture) unfinished =
        open_unfinished(capture, mark, NP_POOL_READ, &dead, error);
    if (unfinished && unfinished->state == NP_UNFINISHED_POOL_LOST &&
        unfinished->account->ending != NP_ENDING_POOL_LOST)
        return NULL;
    return g_steal_pointer(&unfinished);
}

void np_unfinished_free(NpUnfinishedCapture *unfinished)
{
    g_array_unref(unfinished->streams);
    np_account_free(unfinished->account);
    g_free(unfinished);
}
