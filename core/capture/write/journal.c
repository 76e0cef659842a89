#include "capture/write/journal.h"

#include "base/error.h"
#include "capture/write/files.h"
#include "capture/write/slices.h"

#include <stdio.h>

enum {
    DICTIONARY_SLICE_LIMIT = 64 << 20,
    RECORD_HEADER_SIZE = 8,
    DYING_PATIENCE_MS = 30000,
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

static GHashTable *read_written_types(const char *capture, const NpLedger *ledger)
{
    GHashTable *types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (uint32_t slice = 0;; slice++) {
        g_autofree char *path =
            np_slice_path(capture, ledger->streams[NP_STREAM_TYPE_NAMES].name, slice);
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
static GPtrArray *unwritten_entries(NpPoolFile *pool, const NpLedger *ledger)
{
    size_t order[NP_CHUNKS];
    for (size_t i = 0; i < NP_CHUNKS; i++)
        order[i] = i;
    qsort_r(order, NP_CHUNKS, sizeof *order, by_sequence, pool);

    const NpCheckpoint *checkpoint = &ledger->checkpoints[ledger->current];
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
    NpJournalStream *stream = data;
    g_free(stream->name);
    g_byte_array_unref(stream->tail);
}

/* Routing adds the streams that the writer had not met yet. */
static void follow_ledger(GArray *streams, const NpLedger *ledger)
{
    const NpCheckpoint *checkpoint = &ledger->checkpoints[ledger->current];
    for (uint32_t i = streams->len; i < ledger->stream_count; i++) {
        NpJournalStream stream = {.name = g_strdup(ledger->streams[i].name),
                                  .tail = g_byte_array_new()};
        if (i < checkpoint->stream_count) {
            stream.slice = checkpoint->streams[i].slice;
            stream.size = checkpoint->streams[i].size;
        }
        g_array_append_val(streams, stream);
    }
}

static void read_tails(NpJournal *journal, const char *capture, NpPoolFile *pool, NpLedger *ledger)
{
    g_autoptr(GHashTable) types = read_written_types(capture, ledger);
    g_autoptr(GPtrArray) entries = unwritten_entries(pool, ledger);
    for (guint i = 0; i < entries->len; i++) {
        const NpEntry *entry = entries->pdata[i];
        if (entry->kind == NP_ENTRY_TYPE_NAME) {
            g_autofree char *line = g_strndup(np_entry_payload(entry), entry->size);
            learn_types(types, line);
        }
    }

    NpRouter router = {ledger, look_up_type, types};
    follow_ledger(journal->streams, ledger);
    for (guint i = 0; i < entries->len; i++) {
        const NpEntry *entry = entries->pdata[i];
        uint32_t stream = np_router_stream(&router, entry, np_entry_payload(entry));
        follow_ledger(journal->streams, ledger);
        uint32_t skip = np_entry_preamble(entry);
        if (stream < journal->streams->len)
            g_byte_array_append(g_array_index(journal->streams, NpJournalStream, stream).tail,
                                (const uint8_t *)np_entry_payload(entry) + skip,
                                entry->size - skip);
    }
}

/* An empty stream may have a file: records that were written to it, and then got another route. */
static gboolean is_unused(const char *capture, const NpJournalStream *stream)
{
    g_autofree char *path = np_slice_path(capture, stream->name, 0);
    return stream->slice == 0 && stream->size == 0 && stream->tail->len == 0 &&
           !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void read_dead_pool(NpJournal *journal, const char *capture, NpPoolFile *pool,
                           NpLedger *ledger)
{
    read_tails(journal, capture, pool, ledger);
    np_ledger_settle(ledger, journal->account);
    for (guint i = journal->streams->len; i-- > 0;) {
        const NpJournalStream *stream = &g_array_index(journal->streams, NpJournalStream, i);
        g_array_index(journal->account->streams, NpAccountStream, i).kept += stream->tail->len;
        if (is_unused(capture, stream))
            g_array_remove_index(journal->streams, i);
    }
    journal->state = NP_JOURNAL_DEAD;
    journal->account->ending = ledger->stopped ? NP_ENDING_CLEAN : NP_ENDING_RECOVERED;
    journal->unix_ns = ledger->unix_ns;
    journal->monotonic_raw_ns = ledger->monotonic_raw_ns;
}

/* The marker may name any file, and the streams' names become paths. */
static gboolean ledger_is_sound(NpLedger *ledger)
{
    if (ledger->current > 1 || ledger->stream_count > NP_STREAMS_MAX ||
        ledger->stream_count <= NP_STREAM_TYPE_NAMES || ledger->unix_ns < 0 ||
        ledger->monotonic_raw_ns < 0)
        return FALSE;
    ledger->capture[sizeof ledger->capture - 1] = '\0';
    for (uint32_t i = 0; i < ledger->stream_count; i++) {
        char *name = ledger->streams[i].name;
        name[sizeof ledger->streams->name - 1] = '\0';
        if (strstr(name, "/.") ||
            !(g_str_has_prefix(name, "host/") || g_str_has_prefix(name, "device_")))
            return FALSE;
    }
    return TRUE;
}

static NpJournal *new_journal(const char *capture)
{
    NpJournal *journal = g_new0(NpJournal, 1);
    journal->streams = g_array_new(FALSE, FALSE, sizeof(NpJournalStream));
    g_array_set_clear_func(journal->streams, clear_stream);
    journal->account = np_account_read(capture, NULL) ?: np_account_new();
    return journal;
}

/* A dying process lets go of its ring and of its pool one after the other. */
static bool wait_for_dead_pool(const char *path, NpDeadPool *dead)
{
    NpPoolState state;
    for (int waited_ms = 0;
         (state = np_pool_file_open(path, NP_POOL_READ, dead, NULL)) == NP_POOL_ALIVE &&
         waited_ms < DYING_PATIENCE_MS;
         waited_ms++)
        g_usleep(1000);
    return state == NP_POOL_DEAD;
}

NpJournal *np_journal_of_ring(const char *capture, const NpLedger *ring_ledger)
{
    g_autoptr(NpMarker) marker = np_marker_read(capture, NULL);
    g_auto(NpDeadPool) dead = {0};
    g_autofree NpLedger *ledger = g_memdup(ring_ledger, sizeof *ledger);
    if (!marker || !wait_for_dead_pool(marker->pool, &dead) || !np_pool_file_is_whole(dead.pool) ||
        !ledger_is_sound(ledger))
        return NULL;
    NpJournal *journal = new_journal(capture);
    read_dead_pool(journal, capture, dead.pool, ledger);
    return journal;
}

static NpJournal *open_journal(const char *capture, const NpMarker *marker, NpPoolAccess access,
                               NpDeadPool *dead, GError **error)
{
    NpPoolState state =
        marker->locked ? NP_POOL_ALIVE : np_pool_file_open(marker->pool, access, dead, error);
    if (state == NP_POOL_UNREADABLE)
        return NULL;
    if (dead->pool && (dead->pool->ledger.token != marker->token ||
                       !np_pool_file_is_whole(dead->pool) || !ledger_is_sound(&dead->pool->ledger)))
        np_dead_pool_clear(dead);

    NpJournal *journal = new_journal(capture);
    if (dead->pool) {
        read_dead_pool(journal, capture, dead->pool, &dead->pool->ledger);
    } else if (state == NP_POOL_ALIVE) {
        journal->state = NP_JOURNAL_RUNNING;
    } else {
        journal->state = NP_JOURNAL_POOL_LOST;
        /* Any other ending was written by a stop or a recovery that got to its last step. */
        if (journal->account->ending == NP_ENDING_NONE)
            journal->account->ending = NP_ENDING_POOL_LOST;
    }
    return journal;
}

NpJournal *np_journal_claim(const char *capture, const NpMarker *marker, NpDeadPool *dead,
                            GError **error)
{
    return open_journal(capture, marker, NP_POOL_CLAIM, dead, error);
}

NpJournal *np_journal_open(const char *capture, GError **error)
{
    g_autoptr(NpMarker) marker = np_marker_read(capture, error);
    if (!marker)
        return NULL;
    g_auto(NpDeadPool) dead = {0};
    g_autoptr(NpJournal) journal = open_journal(capture, marker, NP_POOL_READ, &dead, error);
    if (journal && journal->state == NP_JOURNAL_POOL_LOST &&
        journal->account->ending != NP_ENDING_POOL_LOST)
        return NULL;
    return g_steal_pointer(&journal);
}

void np_journal_free(NpJournal *journal)
{
    g_array_unref(journal->streams);
    np_account_free(journal->account);
    g_free(journal);
}
