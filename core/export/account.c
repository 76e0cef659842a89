#include "export/account.h"

#include "base/path-alias.h"
#include "base/text.h"
#include "capture/read/input.h"
#include "derive/session.h"

typedef struct {
    NpPipeline *pipeline;
    const NpReading *reading;
    NpOutputFolder *folder;
    GString *description;
    uint64_t tasks, calls;
} AccountSink;

const char *np_capture_remark(const NpCapture *capture)
{
    if (np_is_complete(capture->completeness))
        return capture->simulated ? "simulated" : NULL;
    return capture->simulated ? "simulated and incomplete" : "incomplete";
}

static void append_printable(GString *text, const char *untrusted)
{
    g_autofree char *printable = np_text_printable(untrusted);
    g_string_append(text, printable);
}

static void append_amount(GString *text, uint64_t count, const char *noun)
{
    g_string_append_printf(text, ", %" G_GUINT64_FORMAT " %s%s", count, noun,
                           count == 1 ? "" : "s");
}

/* Pads or shortens to `width` characters, keeping the end of a long name: kernels differ there. */
static void append_column(GString *text, const char *untrusted, int width)
{
    g_autofree char *printable = np_text_printable(untrusted);
    long length = g_utf8_strlen(printable, -1);
    if (length <= width) {
        g_string_append_printf(text, "%s%*s", printable, (int)(width - length), "");
        return;
    }
    long tail = (width - 2) / 2;
    g_autofree char *head = g_utf8_substring(printable, 0, width - 2 - tail);
    g_string_append_printf(text, "%s..%s", head,
                           g_utf8_offset_to_pointer(printable, length - tail));
}

static void describe_undecoded(GString *text, const NpFolder *folder)
{
    for (guint i = 0; i < folder->streams->len; i++) {
        const NpStreamCounts *counts = ((const NpStream *)folder->streams->pdata[i])->counts;
        if (counts->decoded ? counts->undecoded == 0 : counts->bytes == 0)
            continue;
        g_string_append(text, "Collected but not decoded: ");
        append_printable(text, counts->stream);
        if (counts->decoded)
            g_string_append_printf(text, " (%" G_GINT64_FORMAT " of its records)\n",
                                   counts->undecoded);
        else
            g_string_append_printf(text, " (%" G_GUINT64_FORMAT " bytes)\n", counts->bytes);
    }
}

static void describe_capture(GString *text, const AccountSink *sink)
{
    const NpReading *reading = sink->reading;
    const NpCapture *capture = reading->capture;
    const char *product = np_reading_product(reading);
    append_printable(text, np_input_path(capture));
    g_string_append_c(text, '\n');
    append_printable(text, product ? product : "Host only");
    if (capture->simulated)
        g_string_append(text, " (simulated)");
    append_amount(text, reading->device_count, "device");
    append_amount(text, sink->tasks, "task");
    append_amount(text, sink->calls, "host call");
    g_string_append(text, np_is_complete(capture->completeness) ? ". The capture is complete.\n"
                                                                : ". The capture is INCOMPLETE.\n");
    describe_undecoded(text, capture->host);
    for (uint32_t d = 0; d < reading->device_count; d++)
        describe_undecoded(text, reading->devices[d].folder);
}

static void append_count(GString *text, int64_t count, const char *if_unknown)
{
    if (count == NP_UNKNOWN_COUNT)
        g_string_append_printf(text, " %9s", if_unknown);
    else
        g_string_append_printf(text, " %9" G_GINT64_FORMAT, count);
}

void np_describe_streams(GString *text, const NpCompleteness *completeness)
{
    enum {
        MAX_WIDTH = 64
    };
    int width = (int)strlen("Stream");
    for (guint i = 0; i < completeness->streams->len; i++) {
        const NpStreamCounts *counts = completeness->streams->pdata[i];
        width = MAX(width, (int)MIN(strlen(counts->stream), MAX_WIDTH));
    }
    g_string_append_printf(text, "\n%-*s %9s %9s %9s %9s %9s %9s\n", width, "Stream", "Reported",
                           "Kept", "Dropped", "Aged out", "Damaged", "Unmatched");
    for (guint i = 0; i < completeness->streams->len; i++) {
        const NpStreamCounts *counts = completeness->streams->pdata[i];
        append_column(text, counts->stream, width);
        append_count(text, counts->reported, "N/A");
        append_count(text, counts->kept, "N/A");
        append_count(text, counts->dropped, "some");
        append_count(text, counts->aged_out, "some");
        append_count(text, counts->decoded ? counts->damaged : NP_UNKNOWN_COUNT, "N/A");
        append_count(text, counts->decoded ? counts->unmatched : NP_UNKNOWN_COUNT, "N/A");
        g_string_append_c(text, '\n');
    }
}

void np_describe_findings(GString *text, const NpCompleteness *completeness)
{
    for (guint i = 0; i < completeness->problems->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)completeness->problems->pdata[i]);
    if (completeness->unlisted)
        g_string_append_printf(text, "and %" G_GUINT64_FORMAT " more problems\n",
                               completeness->unlisted);
    for (guint i = 0; i < completeness->notes->len; i++)
        g_string_append_printf(text, "note: %s\n", (const char *)completeness->notes->pdata[i]);
}

static void write_account(const AccountSink *sink)
{
    describe_capture(sink->description, sink);
    g_autoptr(GString) text = g_string_new(sink->description->str);
    np_describe_findings(text, sink->reading->capture->completeness);
    np_describe_streams(text, sink->reading->capture->completeness);
    g_autofree char *name = np_output_file_name(sink->folder, "completeness", true, "txt");
    g_autoptr(NpOutput) output = np_output_open(sink->folder, name);
    g_autofree char *shown = np_paths_as_shown(text->str);
    np_output_text(output, shown);
}

static void take(void *self, const NpChunk *chunk, G_GNUC_UNUSED void *prepared)
{
    AccountSink *sink = self;
    npuprof_rows tasks = np_chunk_rows(chunk, NP_TABLE_TASKS);
    for (size_t i = 0; i < tasks.count; i++)
        sink->tasks += !(npuprof_row_at(tasks, i)[NP_TASK_FLAGS].integer & NP_TASK_PARENT);
    sink->calls += np_chunk_rows(chunk, NP_TABLE_CALLS).count;
    if (np_output_folder_has_failed(sink->folder))
        np_pipeline_stop(sink->pipeline);
    else if (chunk->until_ns == NP_END_OF_TIME)
        write_account(sink);
}

void np_add_account_sink(NpPipeline *pipeline, const NpReading *reading, NpOutputFolder *folder,
                         GString *description)
{
    static const NpNodeOps ops = {.take = take, .free = g_free};
    AccountSink sink = {pipeline, reading, folder, description};
    np_pipeline_want(pipeline, NP_TABLE_TASKS);
    np_pipeline_want(pipeline, NP_TABLE_CALLS);
    np_pipeline_add(pipeline, &ops, g_memdup(&sink, sizeof sink));
}
