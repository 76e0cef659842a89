#include "conformance/check-files.h"

#include "base/error.h"
#include "capture/read/capture.h"
#include "conformance/transcript.h"
#include "operator/dump.h"
#include "plugin/columns.h"
#include "plugin/plugin.h"

#include <inttypes.h>
#include <math.h>
#include <npuprof/plugin.h>
#include <npuprof/reader.h>

/* Samplers may run a little before the capture starts, and after it ends. */
#define CLOCK_SLACK_NS 100000000

/* In these jobs a counter reads its event's number, times that of the cores that it sums. */
static gboolean check_record(const NpKeptEvent *kept, const NpEvents *events, GError **error)
{
    uint64_t cores = 0;
    for (uint32_t slot = 0; slot < MIN(events->count, NPUPROF_MAX_COUNTERS); slot++) {
        uint64_t event = events->ids[slot];
        if (event && !cores)
            cores = MAX(kept->counters[slot] / event, 1);
        if (event && kept->counters[slot] != cores * event)
            return np_fail(error, NP_ERROR_INVALID,
                           "the counter in slot %u does not count its event, 0x%" PRIx64
                           "; compare the start block with what the model reads",
                           slot, event);
    }
    return TRUE;
}

static gboolean check_counters(const npuprof_decoder *decoder, const npuprof_stream *stream,
                               const char *path, const NpEvents events[NPUPROF_MAX_SIDES],
                               GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return FALSE;
    g_autoptr(GArray) decoded =
        np_transcribe(&(NpDecoderSetup){decoder, stream}, (uint8_t *)bytes, size, size, size);
    for (guint i = 0; i < decoded->len; i++) {
        const NpKeptEvent *kept = &g_array_index(decoded, NpKeptEvent, i);
        if (kept->event.kind != NPUPROF_EVENT_TASK_COUNTERS &&
            kept->event.kind != NPUPROF_EVENT_BLOCK_COUNTERS)
            continue;
        unsigned side = kept->event.counters.side;
        if (side >= NPUPROF_MAX_SIDES || (side && !decoder->traits->two_core_kinds))
            return np_fail(error, NP_ERROR_INVALID,
                           "a record is of side %u, which the chip's traits do not allow", side);
        if (!check_record(kept, &events[side], error))
            return FALSE;
    }
    return TRUE;
}

static void read_events(const NpFolder *device, NpEvents events[NPUPROF_MAX_SIDES])
{
    for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++) {
        const char *key = np_column_keys[side < NPUPROF_SIDE_COUNT ? side : 0].events;
        uint32_t ids[NPUPROF_MAX_COUNTERS];
        int count =
            npuprof_parse_events(np_folder_sample(device, key) ?: "", ids, NPUPROF_MAX_COUNTERS);
        for (int slot = 0; slot < count; slot++)
            events[side].ids[events[side].count++] = ids[slot];
    }
}

static gboolean check_chip_id(const NpJob *job, int chip_id, GError **error)
{
    g_auto(GStrv) ids = np_plugin_list(job->plugin, "soc", "chip_ids");
    for (char **id = ids; id && *id; id++)
        if (g_ascii_strtoll(*id, NULL, 10) == chip_id)
            return TRUE;
    return !ids || np_fail(error, NP_ERROR_INVALID,
                           "the model's chip id, %d, is not in [soc] chip_ids", chip_id);
}

/* The capture has the driver's frequency. The manifest's serves where a driver gives none. */
static gboolean check_frequency(const NpJob *job, const NpFolder *device, GError **error)
{
    double stated_khz = np_plugin_counter_khz(job->plugin, job->soc);
    double khz = (double)device->device_hz / 1e3;
    return stated_khz == 0 || fabs(stated_khz - khz) <= khz / 1000 ||
           np_fail(error, NP_ERROR_INVALID, "[soc] counter_khz is %.0f, but the model's is %.0f",
                   stated_khz, khz);
}

gboolean np_check_capture(const NpJob *job, const char *path, GError **error)
{
    g_autoptr(NpCapture) capture = np_capture_open(path, error);
    if (!capture || !check_chip_id(job, capture->chip_id, error))
        return FALSE;
    if (capture->devices->len && !check_frequency(job, capture->devices->pdata[0], error))
        return FALSE;
    const npuprof_decoder *decoder = np_plugin_decoder(job->plugin);
    NpEvents events[NPUPROF_MAX_SIDES] = {0};
    if (capture->devices->len)
        read_events(capture->devices->pdata[0], events);
    for (size_t i = 0; i < decoder->stream_count; i++) {
        const npuprof_stream *stream = &decoder->streams[i];
        g_autofree char *file =
            g_strdup_printf("%s/device_0/data/%s.0.slice_0", path, stream->name);
        if (stream->role == NPUPROF_STREAM_COUNTERS && g_file_test(file, G_FILE_TEST_EXISTS) &&
            !check_counters(decoder, stream, file, events, error))
            return FALSE;
    }
    return TRUE;
}

gboolean np_check_dump(const NpJob *job, const char *path, GError **error)
{
    g_autoptr(NpReplayRecord) record = np_replay_record_read(path, error);
    const npuprof_decoder *decoder = np_plugin_decoder(job->plugin);
    const npuprof_stream *stream = np_job_stream(job, NPUPROF_STREAM_COUNTERS);
    for (uint32_t pass = 1; record && stream && pass <= record->table.count; pass++) {
        g_autofree char *file = g_strdup_printf("%s/" NPUPROF_DUMP_COUNTERS, path, pass);
        if (!check_counters(decoder, stream, file, record->table.passes[pass - 1], error)) {
            g_prefix_error(error, "in pass %u, ", pass);
            return FALSE;
        }
    }
    return record != NULL;
}

static const char *start_column(const npuprof_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].role == NPUPROF_ROLE_START)
            return table->columns[i].key;
    return NULL;
}

/*
 * A reader's first table must have rows, and some of them from while the capture ran. One that
 * shares the decoder's stream may find nothing of its own there.
 */
static gboolean check_rows(NpJob *job, const npuprof_reader *reader, GError **error)
{
    const npuprof_table *table = reader->tables;
    if (reader->table_count == 0 || table->name[0] == '_' ||
        (np_plugin_kind(job->plugin) == NP_PLUGIN_SOC &&
         np_plugin_stream_named(job->plugin, reader->stream)))
        return TRUE;
    g_autofree char *sql = g_strdup_printf(
        "SELECT CASE WHEN count(*) = 0 THEN 'has no rows; check `feed` and its clock'"
        " WHEN NOT max(x.time BETWEEN c.start_ns - %d AND c.end_ns + %d)"
        " THEN 'has only times outside the capture; check their clock' END AS fault"
        " FROM (SELECT %s AS time FROM \"%s\") x, captures c",
        CLOCK_SLACK_NS, CLOCK_SLACK_NS, start_column(table) ?: "NULL", table->name);
    const char *const argv[] = {"bin/npuprof", "query", "capture", sql, "--csv", NULL};
    if (!np_job_run(job, job->environment, argv, error))
        return FALSE;
    const char *fault = strstr(job->results, "has ");
    return !fault || np_fail(error, NP_ERROR_INVALID, "%s was recorded, but its table %s %.*s",
                             reader->stream, table->name, (int)strcspn(fault, "\"\r\n,"), fault);
}

gboolean np_check_readers(NpJob *job, GError **error)
{
    const npuprof_table_ops *tables = np_plugin_descriptor(job->plugin)->tables;
    g_autofree char *path = np_job_find_file(job, "export/completeness_*.txt", NULL);
    g_autofree char *account = NULL;
    if (!tables || !tables->readers)
        return TRUE;
    const char *line = path && g_file_get_contents(path, &account, NULL, NULL)
                           ? strstr(account, "Collected but not decoded")
                           : NULL;
    for (const npuprof_reader *const *reader = tables->readers; *reader; reader++) {
        const char *stream = (*reader)->stream;
        if (!stream || strchr(stream, '/'))
            continue;
        g_autofree char *pattern = g_strdup_printf("capture/PROF_*/*/data/%s.*", stream);
        g_autofree char *found = np_job_find_file(job, pattern, NULL);
        if (!found && line)
            return np_fail(error, NP_ERROR_INVALID, "the reader of %s finds no such stream. %.*s",
                           stream, (int)strcspn(line, "\n"), line);
        if (found && !check_rows(job, *reader, error))
            return FALSE;
    }
    return TRUE;
}
