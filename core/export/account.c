#include "export/account.h"

#include "base/text.h"
#include "export/values.h"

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
        const NpTally *tally = ((const NpStream *)folder->streams->pdata[i])->tally;
        if (tally->decoded || tally->bytes == 0)
            continue;
        g_string_append(text, "Collected but not decoded: ");
        append_printable(text, tally->stream);
        g_string_append_printf(text, " (%" G_GUINT64_FORMAT " bytes)\n", tally->bytes);
    }
}

void np_describe_capture(GString *text, const NpProfile *profile)
{
    const NpCapture *capture = profile->capture;
    const char *product = np_product_name(profile);
    uint64_t tasks = 0;
    for (uint32_t d = 0; d < profile->device_count; d++) {
        for (uint32_t i = 0; i < profile->devices[d].task_count; i++)
            tasks += !profile->devices[d].tasks[i].parent;
    }
    append_printable(text, capture->path);
    g_string_append_c(text, '\n');
    append_printable(text, product ? product : "Host only");
    if (capture->simulated)
        g_string_append(text, " (simulated)");
    append_amount(text, profile->device_count, "device");
    append_amount(text, tasks, "task");
    append_amount(text, profile->call_count, "host call");
    g_string_append(text, np_is_complete(capture->completeness) ? ". The capture is complete.\n"
                                                                : ". The capture is INCOMPLETE.\n");
    describe_undecoded(text, capture->host);
    for (uint32_t d = 0; d < profile->device_count; d++)
        describe_undecoded(text, profile->devices[d].folder);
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
    for (guint i = 0; i < completeness->tallies->len; i++) {
        const NpTally *tally = completeness->tallies->pdata[i];
        width = MAX(width, (int)MIN(strlen(tally->stream), MAX_WIDTH));
    }
    g_string_append_printf(text, "\n%-*s %9s %9s %9s %9s %9s %9s\n", width, "Stream", "Reported",
                           "Kept", "Dropped", "Aged out", "Damaged", "Unmatched");
    for (guint i = 0; i < completeness->tallies->len; i++) {
        const NpTally *tally = completeness->tallies->pdata[i];
        append_column(text, tally->stream, width);
        append_count(text, tally->reported, "N/A");
        append_count(text, tally->kept, "N/A");
        append_count(text, tally->dropped, "some");
        append_count(text, tally->aged_out, "some");
        append_count(text, tally->decoded ? tally->damaged : NP_UNKNOWN_COUNT, "N/A");
        append_count(text, tally->decoded ? tally->unmatched : NP_UNKNOWN_COUNT, "N/A");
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

void np_write_account(const NpProfile *profile, NpOutputFolder *folder)
{
    g_autoptr(GString) text = g_string_new(NULL);
    np_describe_capture(text, profile);
    np_describe_findings(text, profile->capture->completeness);
    np_describe_streams(text, profile->capture->completeness);
    g_autoptr(NpOutput) output = np_output_open_stamped(folder, "completeness", "txt");
    np_output_bytes(output, text->str, text->len);
}
