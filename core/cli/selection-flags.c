#include "cli/selection-flags.h"

#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/command.h"

static gboolean parse_time(const char *flag, const char *text, int64_t *ns, GError **error)
{
    static const struct {
        const char *suffix;
        int64_t ns;
    } units[] = {{"", NP_NS_PER_S},
                 {"s", NP_NS_PER_S},
                 {"ms", NP_NS_PER_MS},
                 {"us", NP_NS_PER_US},
                 {"ns", 1}};
    const double latest_ns = 1e18;
    char *suffix = NULL;
    double amount = g_ascii_strtod(text, &suffix);
    for (size_t i = 0; i < G_N_ELEMENTS(units) && suffix != text; i++) {
        double total = amount * (double)units[i].ns;
        if (strcmp(suffix, units[i].suffix) == 0 && total >= 0 && total < latest_ns) {
            *ns = llround(total);
            return TRUE;
        }
    }
    return np_fail(error, NP_ERROR_USAGE,
                   "%s takes a time since the capture began, such as 1.5s, 20ms or 300us, not '%s'",
                   flag, text);
}

gboolean np_parse_number(const char *text, uint64_t most, uint64_t *number)
{
    return text && g_ascii_string_to_unsigned(text, 10, 0, most, number, NULL);
}

gboolean np_parse_steps(const char *flag, const char *text, NpFilter *filter, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    filter->by_step = true;
    if (np_parse_number(ends[0], UINT64_MAX, &filter->first_step) &&
        np_parse_number(ends[1] ? ends[1] : ends[0], UINT64_MAX, &filter->last_step) &&
        filter->first_step <= filter->last_step)
        return TRUE;
    return np_fail(error, NP_ERROR_USAGE, "%s takes a step or a range such as 3-5, not '%s'", flag,
                   text);
}

/* The vendor's files give steps, which belong to no model, the highest id. */
static gboolean parse_model(const char *text, NpFilter *filter, GError **error)
{
    uint64_t id = 0;
    if (!np_parse_number(text, UINT32_MAX, &id))
        return np_fail(error, NP_ERROR_USAGE, "--model takes a Model ID of step_trace, not '%s'",
                       text);
    filter->by_model = id != UINT32_MAX;
    filter->model = (uint32_t)id;
    if (!filter->by_step)
        filter->last_step = UINT64_MAX;
    filter->by_step = true;
    return TRUE;
}

static gboolean parse_devices(const char *text, GArray *devices, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    uint64_t id = 0;
    for (char **word = words; np_parse_number(*word, INT32_MAX, &id); word++)
        g_array_append_vals(devices, &(uint32_t){(uint32_t)id}, 1);
    if (devices->len > 0 && devices->len == g_strv_length(words))
        return TRUE;
    return np_fail(error, NP_ERROR_USAGE, "--device takes device ids such as 0,2, not '%s'", text);
}

gboolean np_selection_flags_add(NpSelectionFlags *flags, GOptionContext *context, bool for_export,
                                int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"from", 0, 0, G_OPTION_ARG_STRING, &flags->from,
         "Start of a window, such as 1.5s into the capture", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &flags->to, "End of the window", "TIME"},
        {"step", 0, 0, G_OPTION_ARG_STRING, &flags->step, "Only this step, or these", "N[-M]"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &flags->device, "Only these devices", "LIST"},
        /* A report would count other models' time as idle. */
        for_export ? (GOptionEntry){"model", 0, 0, G_OPTION_ARG_STRING, &flags->model,
                                    "Only this model; --step then counts its iterations", "ID"}
                   : (GOptionEntry){"range", 0, 0, G_OPTION_ARG_FILENAME, &flags->range,
                                    "Only what was launched in the ranges of this name", "NAME"},
        {for_export ? NULL : "skip", 0, 0, G_OPTION_ARG_STRING, &flags->skip,
         "Leave out each operator's first N calls", "N"},
        {NULL},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    return np_refuse_conflicts(entries, argc, argv, error);
}

gboolean np_selection_flags_parse(NpSelectionFlags *flags, NpSelection *selection, GError **error)
{
    NpFilter *filter = &selection->filter;
    flags->devices = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if ((flags->from && !parse_time("--from", flags->from, &filter->from_ns, error)) ||
        (flags->to && !parse_time("--to", flags->to, &filter->to_ns, error)) ||
        (flags->step && !np_parse_steps("--step", flags->step, filter, error)) ||
        (flags->model && !parse_model(flags->model, filter, error)) ||
        (flags->device && !parse_devices(flags->device, flags->devices, error)))
        return FALSE;
    if (flags->to && filter->to_ns <= filter->from_ns)
        return np_fail(error, NP_ERROR_USAGE, "--to must be later than --from");
    if (flags->skip && !np_parse_number(flags->skip, UINT64_MAX, &selection->skip))
        return np_fail(error, NP_ERROR_USAGE, "--skip takes a number of calls, not '%s'",
                       flags->skip);
    filter->devices = (const uint32_t *)flags->devices->data;
    filter->device_count = flags->devices->len;
    selection->range = flags->range;
    return TRUE;
}

void np_selection_flags_clear(NpSelectionFlags *flags)
{
    char *texts[] = {flags->from,  flags->to,   flags->step, flags->device,
                     flags->range, flags->skip, flags->model};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_clear_pointer(&flags->devices, g_array_unref);
}
