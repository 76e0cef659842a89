#include "replay/store.h"

#include "base/error.h"
#include "operator/dump.h"

#include <stdio.h>
#include <stdlib.h>

static const NpPassFile *find_file(const NpRecording *recording, const char *name)
{
    for (const NpPassFile *file = np_recording_files(recording); file->name; file++)
        if (file->size && g_str_equal(file->name, name))
            return file;
    return NULL;
}

static const NpPassFile *find_counters(const NpRecording *recording, const npuprof_pass *pass)
{
    g_autofree char *name = g_strdup_printf(NPUPROF_DUMP_COUNTERS, pass->number);
    return find_file(recording, name);
}

static gboolean check_arrival(const NpRecording *recording, const npuprof_pass *pass,
                              GError **error)
{
    bool arrived = np_recording_has_instructions(recording);
    if (pass->kind == NPUPROF_PASS_COUNTERS)
        arrived = find_counters(recording, pass);
    else if (pass->kind == NPUPROF_PASS_L2)
        arrived = find_file(recording, NPUPROF_DUMP_L2);
    return arrived || np_fail(error, NP_ERROR_FAILED, "the device sent no data");
}

gboolean np_store_pass(const NpRecording *recording, const npuprof_pass *pass, const char *dump,
                       GError **error)
{
    if (!check_arrival(recording, pass, error))
        return FALSE;
    for (const NpPassFile *file = np_recording_files(recording); file->name; file++) {
        /* The vendor's parser takes a single L2 record, and the kernel's is the last. */
        size_t size = g_str_equal(file->name, NPUPROF_DUMP_L2)
                          ? MIN(file->size, NPUPROF_L2_RECORD_SIZE)
                          : file->size;
        if (size && !np_dump_write(dump, file->name, file->bytes + file->size - size, size, error))
            return FALSE;
    }
    return TRUE;
}

typedef struct {
    FILE *stream;
    char *bytes;
    size_t size;
} Share;

typedef struct {
    GHashTable *kernels; /* Their places in the range, from 1, by stream and task id. */
    bool adding;         /* Counter records bring new kernels; the task log has other tasks too. */
    const NpPassFile *file;
    Share *shares;
    size_t count;
    bool failed;
} Splitting;

static void share_record(const npuprof_event *event, uint32_t record_size, void *data)
{
    Splitting *splitting = data;
    if (event->kind == NPUPROF_EVENT_DAMAGE || event->kind == NPUPROF_EVENT_GAP)
        return;
    void *id = GSIZE_TO_POINTER((gsize)event->task << 16 | (uint16_t)event->stream);
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(splitting->kernels, id));
    if (!place && splitting->adding) {
        place = g_hash_table_size(splitting->kernels) + 1;
        g_hash_table_insert(splitting->kernels, id, GSIZE_TO_POINTER(place));
    }
    if (!place || place > splitting->count)
        return;
    Share *share = &splitting->shares[place - 1];
    if (!share->stream)
        share->stream = open_memstream(&share->bytes, &share->size);
    splitting->failed |= !share->stream || fwrite(splitting->file->bytes + event->offset,
                                                  record_size, 1, share->stream) != 1;
}

static gboolean check_split(const Splitting *splitting, GError **error)
{
    unsigned found = g_hash_table_size(splitting->kernels);
    if (splitting->failed)
        return np_fail(error, NP_ERROR_FAILED, "the host is out of memory");
    return found == splitting->count ||
           np_fail(error, NP_ERROR_FAILED, "the range has %zu launches, but %u sent counters",
                   splitting->count, found);
}

static gboolean split_file(Splitting *splitting, const NpOperatorChip *chip,
                           npuprof_stream_role role, const NpPassFile *file,
                           const char *const *dumps, GError **error)
{
    g_autofree Share *shares = g_try_new0(Share, splitting->count);
    if (!shares)
        return np_fail(error, NP_ERROR_FAILED, "the host is out of memory");
    splitting->adding = role == NPUPROF_STREAM_COUNTERS;
    splitting->file = file;
    splitting->shares = shares;
    np_operator_chip_decode(chip, role, file->bytes, file->size, share_record, splitting);

    gboolean stored = check_split(splitting, error);
    for (size_t i = 0; i < splitting->count; i++) {
        if (!shares[i].stream)
            continue;
        fclose(shares[i].stream);
        if (stored && dumps[i])
            stored = np_dump_write(dumps[i], file->name, shares[i].bytes, shares[i].size, error);
        free(shares[i].bytes);
    }
    return stored;
}

gboolean np_store_range_pass(const NpRecording *recording, const npuprof_pass *pass,
                             const NpOperatorChip *chip, const char *const *dumps, size_t count,
                             GError **error)
{
    g_autoptr(GHashTable) kernels = g_hash_table_new(NULL, NULL);
    Splitting splitting = {.kernels = kernels, .count = count};
    const NpPassFile *task_log = find_file(recording, NPUPROF_DUMP_TASK_LOG);
    return check_arrival(recording, pass, error) &&
           split_file(&splitting, chip, NPUPROF_STREAM_COUNTERS, find_counters(recording, pass),
                      dumps, error) &&
           (!task_log ||
            split_file(&splitting, chip, NPUPROF_STREAM_TASK_LOG, task_log, dumps, error));
}
