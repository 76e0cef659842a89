/* The file for node_exporter's textfile collector. */
#include "cli/top/forms.h"

#include <math.h>

#include "base/clock.h"

/* With NP_TOP_OPERATORS, these bound the file and the number of its series. */
#define MOST_RANKS 256
#define LONGEST_LABEL 128 /* In characters. */

typedef struct {
    const char *name, *help;
    size_t offset; /* The offset of a double in NpTopRank. */
    double unit;
} Gauge;

static const Gauge gauges[] = {
    {"npuprof_busy_ratio", "Share of the window in which the device ran anything.",
     offsetof(NpTopRank, busy), 1},
    {"npuprof_compute_ratio", "Share of the window in which the device computed.",
     offsetof(NpTopRank, compute), 1},
    {"npuprof_communication_wait_ratio", "Share of the window spent waiting for other ranks.",
     offsetof(NpTopRank, wait), 1},
    {"npuprof_step_seconds", "Median time of the steps in the window.",
     offsetof(NpTopRank, step_ns), NP_NS_PER_S},
    {"npuprof_window_seconds", "Length of the window that the figures cover.",
     offsetof(NpTopRank, window_ns), NP_NS_PER_S},
    {"npuprof_stuck_seconds", "Time for which a device that is not working has finished nothing.",
     offsetof(NpTopRank, stuck_ns), NP_NS_PER_S},
};

static void add_family(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static char *label_value(const char *untrusted)
{
    g_autofree char *valid = g_utf8_make_valid(untrusted, -1);
    GString *value = g_string_new(NULL);
    const char *at = valid;
    for (int count = 0; *at && count < LONGEST_LABEL; count++, at = g_utf8_next_char(at)) {
        if (*at == '\n')
            g_string_append(value, "\\n");
        else if (*at == '"' || *at == '\\')
            g_string_append_printf(value, "\\%c", *at);
        else if (g_unichar_iscntrl(g_utf8_get_char(at)))
            g_string_append_c(value, '?');
        else
            g_string_append_unichar(value, g_utf8_get_char(at));
    }
    return g_string_free(value, FALSE);
}

/* What is not known has no sample. `label` may be NULL, and `value` is escaped already. */
static void add_sample(GString *text, const char *name, const NpTopRank *row, const char *label,
                       const char *value, double number)
{
    if (!isfinite(number))
        return;
    g_string_append_printf(text, "%s{pid=\"%.0f\"", name, row->pid);
    if (row->job_id)
        g_string_append_printf(text, ",job_id=\"%s\"", row->job_id);
    if (!isnan(row->rank))
        g_string_append_printf(text, ",rank=\"%.0f\"", row->rank);
    if (!isnan(row->device))
        g_string_append_printf(text, ",device=\"%.0f\"", row->device);
    if (row->simulated)
        g_string_append(text, ",simulated=\"true\"");
    if (label)
        g_string_append_printf(text, ",%s=\"%s\"", label, value);
    g_string_append_printf(text, "} %.9g\n", number);
}

/* Names can become equal as labels, and the collector refuses a file that repeats a series. */
static void add_operators(GString *text, const char *name, const NpTopRank *row)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autofree double *shares = g_new0(double, row->operators->len);
    NP_EACH (const NpTopOperator, op, row->operators) {
        g_autofree char *label = label_value(op->name);
        guint index = labels->len;
        if (!g_ptr_array_find_with_equal_func(labels, label, g_str_equal, &index))
            g_ptr_array_add(labels, g_steal_pointer(&label));
        shares[index] += op->share;
    }
    for (guint i = 0; i < labels->len; i++)
        add_sample(text, name, row, "operator", labels->pdata[i], shares[i]);
}

char *np_top_metrics(const NpTopFrame *frame)
{
    GString *text = g_string_new(NULL);
    add_family(text, "npuprof_ranks", "Number of devices with a running recorder.");
    g_string_append_printf(text, "npuprof_ranks %u\n", frame->ranks->len);
    add_family(text, "npuprof_refresh_timestamp_seconds", "When this file was written.");
    g_string_append_printf(text, "npuprof_refresh_timestamp_seconds %.3f\n",
                           (double)frame->time_unix_ns / NP_NS_PER_S);
    guint count = MIN(frame->ranks->len, MOST_RANKS);
    if (count == 0)
        return g_string_free(text, FALSE);

    const NpTopRank *rows = np_list_at(frame->ranks, 0), *end = rows + count;
    add_family(text, "npuprof_hung", "1 if the rank is hung, or waits in a stuck collective.");
    for (const NpTopRank *row = rows; row < end; row++)
        add_sample(text, "npuprof_hung", row, NULL, NULL, row->hung);
    add_family(text, "npuprof_checkpoint", "1 if the device is idle while its host writes files.");
    for (const NpTopRank *row = rows; row < end; row++)
        add_sample(text, "npuprof_checkpoint", row, NULL, NULL, row->checkpoint);
    add_family(text, "npuprof_state", "1 for the state that the rank is in.");
    for (const NpTopRank *row = rows; row < end; row++)
        add_sample(text, "npuprof_state", row, "state", row->state, 1);
    for (const Gauge *gauge = gauges; gauge < gauges + G_N_ELEMENTS(gauges); gauge++) {
        add_family(text, gauge->name, gauge->help);
        for (const NpTopRank *row = rows; row < end; row++)
            add_sample(text, gauge->name, row, NULL, NULL,
                       G_STRUCT_MEMBER(double, row, gauge->offset) / gauge->unit);
    }
    add_family(text, "npuprof_operator_ratio", "Share of the window of each of the top operators.");
    for (const NpTopRank *row = rows; row < end; row++)
        add_operators(text, "npuprof_operator_ratio", row);
    return g_string_free(text, FALSE);
}
