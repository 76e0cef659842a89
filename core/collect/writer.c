#include "collect/writer.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/log.h"
#include "base/wait.h"
#include "capture/write/files.h"
#include "capture/write/recover.h"
#include "capture/write/unfinished-mark.h"
#include "collect/descriptions.h"
#include "collect/drain.h"
#include "collect/folder-keeper.h"
#include "collect/names.h"
#include "collect/pool-memory.h"
#include "collect/record.h"
#include "collect/stream-sorter.h"

#include <inttypes.h>
#include <unistd.h>

#define RENEW_MARK_NS (5 * NP_NS_PER_S)
#define IDLE_NS (200 * NP_NS_PER_MS)
/* A start is several orders in a row. What can wait does so until this long after the last. */
#define QUIET_NS (3 * NP_NS_PER_MS)
#define WAIT_STEP_NS (100 * NP_NS_PER_MS)

enum {
    PREFAULT_STEP = 32,
    /* Longer than the writer's own retries on a full disk. A suspended job counts no steps. */
    GIVE_UP_STEPS = 20,
};

static const struct {
    const char *key;
    uint32_t kinds;
} record_switches[] = {
    {"records.api_event", 1 << NP_ENTRY_API},
    {"records.compact", 1 << NP_ENTRY_COMPACT},
    {"records.additional", 1 << NP_ENTRY_ADDITIONAL | 1 << NP_ENTRY_VARIABLE},
};

struct NpWriter {
    char *capture;
    NpSettings *settings;
    NpConsumer *consumer;
    NpRouter router;
    NpRing *ring; /* It has the state and the retention. NULL for the pool's capture. */
    NpRetention *retention, own_retention;
    atomic_bool routes; /* Released once the router is ready; count_dropped acquires it. */
    pthread_t thread;

    /* Only the writer's thread uses these. */
    NpStreamSorter *sorter;
    NpAccount *account;
    guint accounted; /* How many streams and problems the account's file has. */
    GHashTable *unwritten_files;
    GHashTable *unmarked_files; /* Path to size, of those that still lack their ".done" file. */
    int64_t last_order_ns;
    bool has_swept;
    NpFd unfinished_mark;
    int64_t mark_renewed_ns;
    size_t prefaulted;

    /* Guards what follows. It is taken last, and never held over I/O. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GHashTable *files; /* Name to text. */
    GPtrArray *problems;
    uint64_t asked, answered; /* Counts of syncs. */
    uint64_t mark;            /* The pool's mark at the latest sync. */
    uint64_t reopened;        /* A bit for each device whose slices are to end at that mark. */
    uint64_t progress;
    uint64_t stalled_at; /* The progress at which a caller last gave up. */
    GError *start_error;
    bool stopping, finished, abandoned;
};

/* The pool has one writer state. Released after its last use, and acquired by the next start. */
static atomic_bool pool_state_taken;

static void release_pool_state(void)
{
    pool_state_taken = false;
}
NP_IN_FORKED_CHILD(release_pool_state)

static const char *look_up_type(void *unused G_GNUC_UNUSED, uint16_t level, uint32_t type)
{
    return np_type_lookup(level, type);
}

static void count_dropped(void *data, const NpEntry *entry, const void *payload)
{
    NpWriter *writer = data;
    if (!writer->routes) /* A late record of an earlier consumer that had our place. */
        return;
    NpWriterState *writer_state = writer->router.state;
    uint32_t stream = np_router_stream(&writer->router, entry, payload);
    if (stream <= NP_STREAM_TYPE_NAMES)
        writer_state->names_missing = true;
    else if (stream != NP_STREAM_NONE)
        writer_state->streams[stream].skipped += entry->size - np_entry_preamble(entry);
    if (stream != NP_STREAM_NONE)
        writer->retention->dropped_ns = np_clock_ns(CLOCK_MONOTONIC_RAW);
}

static void free_writer(NpWriter *writer)
{
    g_clear_pointer(&writer->sorter, np_stream_sorter_free);
    g_clear_pointer(&writer->consumer, np_consumer_free);
    np_settings_free(writer->settings);
    np_account_free(writer->account);
    g_hash_table_unref(writer->unwritten_files);
    g_hash_table_unref(writer->unmarked_files);
    g_hash_table_unref(writer->files);
    g_ptr_array_unref(writer->problems);
    g_clear_error(&writer->start_error);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    g_free(writer->capture);
    if (!writer->ring)
        release_pool_state();
    g_free(writer);
}

static void note_progress(NpWriter *writer, uint64_t answered)
{
    pthread_mutex_lock(&writer->lock);
    writer->progress++;
    if (answered > writer->answered) {
        writer->answered = answered;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
}

/* A file that fails stays, and is tried again. */
static gboolean write_files(NpWriter *writer, GError **error)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, writer->unwritten_files);
    for (void *name, *text; g_hash_table_iter_next(&files, &name, &text);) {
        g_autofree char *path = g_build_filename(writer->capture, name, NULL);
        if (!np_file_replace(path, text, error))
            return FALSE;
        g_hash_table_replace(writer->unmarked_files, g_steal_pointer(&path),
                             GSIZE_TO_POINTER(strlen(text)));
        g_hash_table_iter_remove(&files);
        note_progress(writer, 0);
    }
    return TRUE;
}

static gboolean mark_files(NpWriter *writer, GError **error)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, writer->unmarked_files);
    for (void *path, *size; g_hash_table_iter_next(&files, &path, &size);) {
        if (!np_file_mark_published(path, GPOINTER_TO_SIZE(size), error))
            return FALSE;
        g_hash_table_iter_remove(&files);
        note_progress(writer, 0);
    }
    return TRUE;
}

static void settle_account(NpWriter *writer)
{
    np_writer_state_settle(writer->router.state, writer->account);
    /* A ring's snapshots go by when records were dropped, since most lie after that. */
    if (np_stream_sorter_failure(writer->sorter) && !writer->ring)
        np_account_add_problem(writer->account, np_stream_sorter_failure(writer->sorter));
}

/*
 * While recording, the file is for a crash: it needs the problems, and the streams' record sizes.
 */
static void update_account(NpWriter *writer)
{
    const NpWriterState *writer_state = writer->router.state;
    const NpCheckpoint *checkpoint = &writer_state->checkpoints[writer_state->current];
    guint items = writer->account->problems->len;
    for (uint32_t i = 0; i < checkpoint->stream_count; i++)
        items += checkpoint->streams[i].written > 0;
    if (items == writer->accounted)
        return;
    settle_account(writer);
    if (np_account_write(writer->account, writer->capture, NULL))
        writer->accounted = items;
}

static void *sweep(void *unused G_GNUC_UNUSED)
{
    np_thread_own_descriptors(); /* The writer's table holds its lock, and must end with it. */
    np_sweep_pools(TRUE);
    return NULL;
}

/* On a thread of its own: another job's disk may be the one that stalls. */
static void recover_dead_jobs(NpWriter *writer)
{
    if (writer->has_swept)
        return;
    writer->has_swept = true;
    pthread_t thread;
    if (np_sweep_pools(FALSE) && np_thread_start_restartable(&thread, "npuprof-sweep", sweep, NULL))
        pthread_detach(thread);
}

static gboolean open_folder(NpWriter *writer, GError **error)
{
    if (g_mkdir_with_parents(writer->capture, NP_FOLDER_MODE) != 0)
        return np_fail_errno(error, "cannot make %s; choose another output folder",
                             writer->capture);
    writer->unfinished_mark = np_unfinished_mark_create(
        writer->capture, writer->router.state->token, np_pool_memory_path(), error);
    if (writer->unfinished_mark.number < 0)
        return FALSE;
    np_settings_announce_capture(writer->settings, writer->capture);
    return TRUE;
}

static void log_loss(const NpWriter *writer)
{
    uint64_t dropped = 0;
    for (guint i = 0; i < writer->account->streams->len; i++)
        dropped += g_array_index(writer->account->streams, NpAccountStream, i).dropped;
    if (dropped && !writer->ring)
        np_log("%s is incomplete: %" PRIu64 " bytes of records were dropped, as its disk was "
               "full or stalled",
               writer->capture, dropped);
}

static void close_folder(NpWriter *writer)
{
    NpWriterState *writer_state = writer->router.state;
    g_autoptr(GError) error = NULL;
    recover_dead_jobs(writer);
    writer_state->stopped = true;
    np_stream_sorter_complete_names(writer->sorter);
    settle_account(writer);
    writer->account->ending = NP_ENDING_CLEAN;
    log_loss(writer);
    if (write_files(writer, &error) && mark_files(writer, &error) &&
        np_stream_sorter_finish(writer->sorter, &error) &&
        np_account_write(writer->account, writer->capture, &error) &&
        np_unfinished_mark_remove(writer->capture, &error)) {
        writer_state->token = 0;
    } else {
        np_log("%s; make room, then run 'npuprof recover %s'", error->message, writer->capture);
        if (!writer->ring)
            np_pool_memory_keep();
    }
    np_fd_close(&writer->unfinished_mark);
}

typedef struct {
    uint64_t sync;
    uint64_t mark;
    bool stop;
    uint64_t reopened;
} Orders;

static Orders take_orders(NpWriter *writer)
{
    pthread_mutex_lock(&writer->lock);
    GHashTableIter files;
    g_hash_table_iter_init(&files, writer->files);
    for (void *name, *text; g_hash_table_iter_next(&files, &name, &text);) {
        g_hash_table_iter_steal(&files);
        g_hash_table_replace(writer->unwritten_files, name, text);
    }
    for (guint i = 0; i < writer->problems->len; i++)
        np_account_add_problem(writer->account, writer->problems->pdata[i]);
    g_ptr_array_set_size(writer->problems, 0);
    Orders orders = {writer->asked, writer->mark, writer->stopping, writer->reopened};
    writer->reopened = 0;
    pthread_mutex_unlock(&writer->lock);
    return orders;
}

static void write_batch(void *data, const NpPoolBatch *batch)
{
    NpWriter *writer = data;
    writer->router.state->unix_ns = np_clock_ns(CLOCK_REALTIME);
    writer->router.state->monotonic_raw_ns = np_clock_ns(CLOCK_MONOTONIC_RAW);
    np_stream_sorter_write(writer->sorter, batch);
    note_progress(writer, 0);
}

static void wait_for_work(NpWriter *writer, int64_t timeout_ns)
{
    np_thread_begin_idle();
    np_consumer_wait(writer->consumer, NP_FROM_ALL, timeout_ns);
    np_thread_end_idle();
}

/* Does what no caller waits for, and what recovery can do without. */
static void rest(NpWriter *writer)
{
    if (np_now_ns() - writer->mark_renewed_ns >= RENEW_MARK_NS) {
        np_unfinished_mark_renew(&writer->unfinished_mark);
        writer->mark_renewed_ns = np_now_ns();
    }
    int64_t until_quiet_ns = writer->last_order_ns + QUIET_NS - np_now_ns();
    if (until_quiet_ns > 0) {
        wait_for_work(writer, until_quiet_ns);
        return;
    }
    mark_files(writer, NULL);
    update_account(writer);
    recover_dead_jobs(writer);
    if (writer->prefaulted < NP_SMALL_CHUNKS) {
        np_pool_memory_prefault(writer->prefaulted, PREFAULT_STEP);
        writer->prefaulted += PREFAULT_STEP;
    } else {
        wait_for_work(writer, IDLE_NS);
    }
}

static void record(NpWriter *writer)
{
    for (uint64_t answered = 0;; rest(writer)) {
        Orders orders = take_orders(writer);
        write_files(writer, NULL);
        np_stream_sorter_complete_names(writer->sorter);
        np_consumer_drain(writer->consumer, orders.mark, write_batch, writer);
        for (uint32_t device = 0; device < NP_HOST_DEVICE; device++)
            if (orders.reopened >> device & 1)
                np_stream_sorter_end_runs(writer->sorter, device);
        if (orders.stop)
            return;
        if (writer->account->problems->len > 0)
            update_account(writer);
        note_progress(writer, orders.sync);
        if (orders.sync > answered || answered == 0)
            writer->last_order_ns = np_now_ns();
        answered = orders.sync;
    }
}

static void listen_to_host(NpWriter *writer, bool listen)
{
    np_names_record_for(np_consumer_audience(writer->consumer), listen);
    np_consumer_hear_reports(writer->consumer, listen);
}

static uint64_t size_setting(const NpWriter *writer, const char *key)
{
    return (uint64_t)np_settings_number(writer->settings, key) << 20;
}

static void *run(void *data)
{
    NpWriter *writer = data;
    GError *error = NULL;
    np_thread_own_descriptors();
    if (open_folder(writer, &error)) {
        uint64_t limit = size_setting(writer, "output.folder_limit");
        NpFolderKeeper *keeper =
            limit ? np_folder_keeper_start(writer->capture, limit, writer->retention) : NULL;
        record(writer);
        close_folder(writer);
        g_clear_pointer(&keeper, np_folder_keeper_stop);
    } else {
        listen_to_host(writer, false);
        writer->router.state->token = 0;
    }
    pthread_mutex_lock(&writer->lock);
    writer->start_error = error;
    writer->finished = true;
    bool abandoned = writer->abandoned;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    if (abandoned)
        free_writer(writer);
    return NULL;
}

/* Returns with the lock held: when the writer has answered or finished, or has stalled. */
static void give_order(NpWriter *writer, bool stop)
{
    uint64_t mark = np_consumer_mark();
    pthread_mutex_lock(&writer->lock);
    uint64_t sync = ++writer->asked;
    writer->mark = MAX(writer->mark, mark);
    writer->stopping = stop;
    pthread_mutex_unlock(&writer->lock);
    np_consumer_wake(writer->consumer);

    pthread_mutex_lock(&writer->lock);
    int idle_steps = 0;
    while (writer->answered < sync && !writer->finished && writer->progress != writer->stalled_at) {
        uint64_t progress = writer->progress;
        np_wait_until(&writer->changed, &writer->lock, np_now_ns() + WAIT_STEP_NS);
        idle_steps = writer->progress == progress ? idle_steps + 1 : 0;
        if (idle_steps == GIVE_UP_STEPS)
            writer->stalled_at = progress;
    }
}

static void open_writer_state(NpWriter *writer, bool warm_up)
{
    NpWriterState *writer_state =
        writer->ring ? &writer->ring->state->writer_state : &np_pool_memory()->writer_state;
    writer->router = (NpRouter){writer_state, look_up_type, NULL};
    np_writer_state_reset(writer_state);
    g_strlcpy(writer_state->capture, writer->capture, sizeof writer_state->capture);
    writer_state->audience = np_consumer_audience(writer->consumer);
    writer_state->warming_up = warm_up;
    writer_state->names_missing = true; /* Names from before the capture are still to write. */
    writer_state->muted_kinds = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(record_switches); i++)
        if (!np_settings_flag(writer->settings, record_switches[i].key))
            writer_state->muted_kinds |= record_switches[i].kinds;
    writer->routes = true;
}

static gboolean launch(NpWriter *writer, bool warm_up, GError **error)
{
    g_autofree char *output = g_path_get_dirname(writer->capture);
    np_pool_memory_offer_folder(output);
    writer->consumer = np_consumer_new(count_dropped, writer, error);
    np_pool_memory_offer_folder(NULL);
    if (!writer->consumer)
        return FALSE;
    open_writer_state(writer, warm_up);
    writer->own_retention.limit = size_setting(writer, "output.storage_limit");
    writer->sorter =
        np_stream_sorter_new(writer->capture, np_pool_memory(), &writer->router, writer->retention);
    if (!writer->sorter)
        return np_fail(error, NP_ERROR_FAILED, "cannot record: out of memory");
    writer->router.state->token = np_name_hash(writer->capture, strlen(writer->capture)) | 1;
    listen_to_host(writer, true);
    if (np_thread_start_restartable(&writer->thread, "npuprof-writer", run, writer))
        return TRUE;
    np_fail_errno(error, "cannot start a thread to write the capture");
    listen_to_host(writer, false);
    writer->router.state->token = 0;
    return FALSE;
}

static void record_description(void *data, NpEntryKind kind, const void *record, uint32_t size)
{
    np_record(np_consumer_audience(((NpWriter *)data)->consumer), kind, false, record, size);
}

NpWriter *np_writer_start(const char *capture, const NpFileCaptureOptions *options,
                          GHashTable *files, GError **error)
{
    if (!options->ring && atomic_exchange(&pool_state_taken, true)) {
        np_fail(error, NP_ERROR_FAILED, "the previous capture is still being written");
        return NULL;
    }
    NpWriter *writer = g_new(NpWriter, 1);
    *writer = (NpWriter){
        .capture = g_strdup(capture),
        .settings = np_settings_copy(options->settings),
        .ring = options->ring,
        .retention = options->ring ? &options->ring->state->retention : &writer->own_retention,
        .account = np_account_new(),
        .unwritten_files = g_hash_table_ref(files),
        .unmarked_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .problems = g_ptr_array_new_with_free_func(g_free),
        .stalled_at = UINT64_MAX,
    };
    np_condition_init(&writer->changed);
    if (!launch(writer, options->warm_up, error)) {
        free_writer(writer);
        return NULL;
    }
    give_order(writer, false);
    GError *failure = g_steal_pointer(&writer->start_error);
    pthread_mutex_unlock(&writer->lock);
    if (failure) {
        g_propagate_error(error, failure);
        np_writer_stop(writer);
        return NULL;
    }
    if (!np_descriptions_replay(record_description, writer))
        np_writer_add_problem(writer, NP_DESCRIPTIONS_MISSING);
    return writer;
}

NpConsumer *np_writer_consumer(NpWriter *writer)
{
    return writer->consumer;
}

bool np_writer_add_channel(NpWriter *writer, uint32_t device, uint32_t channel, const char *name,
                           uint32_t record_size)
{
    return np_writer_state_add_channel(writer->router.state, device, channel, name, record_size);
}

void np_writer_put_file(NpWriter *writer, char *name, char *text)
{
    pthread_mutex_lock(&writer->lock);
    g_hash_table_replace(writer->files, name, text);
    pthread_mutex_unlock(&writer->lock);
}

void np_writer_add_problem(NpWriter *writer, const char *sentence)
{
    pthread_mutex_lock(&writer->lock);
    g_ptr_array_add(writer->problems, g_strdup(sentence));
    pthread_mutex_unlock(&writer->lock);
}

void np_writer_sync(NpWriter *writer)
{
    give_order(writer, false);
    pthread_mutex_unlock(&writer->lock);
}

void np_writer_reopen_device(NpWriter *writer, uint32_t device)
{
    np_writer_sync(writer);
    pthread_mutex_lock(&writer->lock);
    writer->reopened |= UINT64_C(1) << device;
    pthread_mutex_unlock(&writer->lock);
    np_writer_sync(writer);
}

void np_writer_end_warm_up(NpWriter *writer)
{
    writer->router.state->warming_up = false;
}

void np_writer_stop(NpWriter *writer)
{
    listen_to_host(writer, false);
    give_order(writer, true);
    if (!writer->finished) {
        np_log("the disk of %s is stalled; if this job ends first, run 'npuprof recover' on it",
               writer->capture);
        writer->abandoned = true;
        pthread_detach(writer->thread);
        pthread_mutex_unlock(&writer->lock);
        return;
    }
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    if (writer->start_error)
        np_log("%s", writer->start_error->message);
    free_writer(writer);
}
