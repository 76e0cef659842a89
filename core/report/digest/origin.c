/* What the capture is of, and what it lacks. */
#include "base/path-alias.h"
#include "capture/read/input.h"
#include "report/digest/parts.h"

double np_stream_bytes(const NpCapture *capture)
{
    uint64_t bytes = 0;
    const GPtrArray *streams = capture->completeness->streams;
    for (guint i = 0; i < streams->len; i++)
        bytes += ((const NpStreamCounts *)streams->pdata[i])->bytes;
    return (double)bytes;
}

static bool is_filtered(const NpReading *reading)
{
    return reading->window.start_ns > reading->capture->start_ns ||
           reading->window.end_ns != NP_END_OF_TIME ||
           reading->device_count < reading->capture->devices->len;
}

static void copy_lines(GArray *list, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        *(char **)np_list_add(list, &np_text_schema) = g_strdup(lines->pdata[i]);
}

static double known_count(int64_t count)
{
    return count == NP_UNKNOWN_COUNT ? NAN : (double)count;
}

static void describe_completeness(NpDigest *digest, const NpCompleteness *completeness)
{
    digest->records = (NpLostRecords){0};
    for (guint i = 0; i < completeness->streams->len; i++) {
        const NpStreamCounts *counts = completeness->streams->pdata[i];
        digest->records.dropped += known_count(counts->dropped);
        digest->records.aged_out += known_count(counts->aged_out);
        digest->records.damaged += known_count(counts->damaged);
        digest->records.unmatched += known_count(counts->unmatched);
        if (!counts->decoded && counts->bytes > 0)
            np_list_add_once(digest->undecoded, counts->stream);
    }
    digest->complete = np_is_complete(completeness);
    copy_lines(digest->problems, completeness->problems);
    digest->problems_omitted = (double)completeness->unlisted;
    copy_lines(digest->notes, completeness->notes);
}

/* Summaries have no account of what was lost before them. */
static void describe_summaries(NpDigest *digest, unsigned lacks)
{
    digest->summaries = g_strdup(lacks & NP_LACKS_START_TIMES   ? NP_SUMMARIES_OF_DURATIONS
                                 : lacks & NP_LACKS_OTHER_TASKS ? NP_SUMMARIES_OF_OPERATORS
                                                                : NP_SUMMARIES_OF_TASKS);
    digest->records = (NpLostRecords){NAN, NAN, NAN, NAN};
    digest->pid = digest->bytes = NAN;
    if (lacks & NP_LACKS_START_TIMES)
        digest->duration_ns = NAN;
    if (lacks & NP_LACKS_DEVICE_IDS && digest->devices->len == 1)
        g_array_index(digest->devices, NpDeviceDigest, 0).id = NAN;
}

static void finish(void *state G_GNUC_UNUSED, const NpDigesting *digesting)
{
    const NpReading *reading = digesting->reading;
    const NpCapture *capture = reading->capture;
    NpDigest *digest = digesting->digest;
    digest->digest_schema = NP_REPORT_SCHEMA;
    digest->npuprof = g_strdup(NPUPROF_VERSION);
    g_autofree char *path = g_canonicalize_filename(np_input_path(capture), NULL);
    digest->path = np_paths_as_shown(path);
    digest->host = g_strdup(capture->hostname);
    digest->program = g_strdup(capture->program);
    digest->framework = g_strdup(np_framework_value(digesting, "report", "framework"));
    digest->trigger = g_strdup(capture->snapshot.trigger);
    digest->trigger_reason = g_strdup(capture->snapshot.reason);
    digest->peer_trigger = g_strdup(capture->snapshot.peer_trigger);
    digest->pid = capture->pid;
    if (reading->plugin)
        digest->chip = g_strdup(np_plugin_decoder(reading->plugin)->traits->product);
    digest->simulated = capture->simulated;
    digest->has_types = capture->level > 0;
    digest->filtered = is_filtered(reading) || np_has_holes(digesting);
    digest->start_unix_ns = capture->start_ns;
    digest->duration_ns = np_since_start(digesting, reading->end_ns);
    digest->bytes = np_stream_bytes(capture);
    describe_completeness(digest, capture->completeness);
    if (capture->lacks & NP_LACKS_RECORDS)
        describe_summaries(digest, capture->lacks);
}

const NpDigestPart np_part_origin = {.finish = finish};
