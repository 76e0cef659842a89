/* A kernel's summary in words. */
#include "dump/summary.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define SMALLEST_SHOWN 0.0005

static void describe_launch(const NpOperatorProfile *profile, GString *text)
{
    const NpLaunchFacts *facts = &profile->facts;
    g_autofree char *name = np_text_printable(facts->name ? facts->name : "(no name)");
    g_autofree char *soc = np_text_printable(facts->soc ? facts->soc : "an unnamed chip");
    g_string_append_printf(text, "%s: %s kernel", name, profile->type ? profile->type : "a");
    if (facts->blocks != NP_UNKNOWN)
        g_string_append_printf(text, ", %" PRId64 " block%s", facts->blocks,
                               facts->blocks == 1 ? "" : "s");
    if (!isnan(profile->duration_us))
        g_string_append_printf(text, ", %.2f us", profile->duration_us);
    g_string_append_printf(text, " on %s%s\n", soc,
                           profile->record->simulation ? " (simulated)" : "");
}

static void describe_absence(const NpOperatorProfile *profile, const char *metric, GString *text)
{
    if (metric && profile->record->metrics)
        g_string_append_printf(text, "N/A without %s\n", metric);
    else
        g_string_append(text, "N/A\n");
}

static void describe_pipes(const NpOperatorProfile *profile, const NpKernelSummary *summary,
                           GString *text)
{
    g_string_append(text, "  Busiest pipe  ");
    if (!summary->pipes->len) {
        describe_absence(profile, summary->pipes_need, text);
        return;
    }
    for (unsigned i = 0; i < MIN(summary->pipes->len, 2); i++) {
        const NpGauge *pipe = &g_array_index(summary->pipes, NpGauge, i);
        g_string_append_printf(text, "%s%s_%s", i ? "; then " : "",
                               profile->chip->definitions->kinds[pipe->side].prefix, pipe->name);
        if (pipe->work)
            g_string_append_printf(text, " (%s)", pipe->work);
        g_string_append_printf(text, ", %.1f%%%s", pipe->share * 100, i ? "" : " of the time");
    }
    g_string_append_c(text, '\n');
}

static void describe_paths(const NpOperatorProfile *profile, const NpKernelSummary *summary,
                           GString *text)
{
    g_string_append(text, "  Bandwidth     ");
    if (!summary->paths->len) {
        describe_absence(profile, summary->paths_need, text);
        return;
    }
    const NpGauge *path = &g_array_index(summary->paths, NpGauge, 0);
    g_string_append_printf(text, "%s, %.1f GiB/s %s", path->name, path->gib_per_s,
                           profile->chip->kind_count > 1 ? "per core" : "over all cores");
    if (isnan(path->share))
        g_string_append(text, "; this part's peak is unknown\n");
    else
        g_string_append_printf(text, ", %.1f%% of the peak of %.1f\n", path->share * 100,
                               path->peak);
}

static void append_rate(GString *text, double operations_per_s)
{
    bool tera = operations_per_s >= 1e12;
    g_string_append_printf(text, "%.1f %cFLOP/s", operations_per_s / (tera ? 1e12 : 1e9),
                           tera ? 'T' : 'G');
}

static void describe_point(const NpRoofline *point, GString *text)
{
    g_string_append_printf(text, "%s, ", point->unit);
    append_rate(text, point->operations_per_s);
    if (point->bytes > 0)
        g_string_append_printf(text, " at %.2f FLOP/B", point->operations / point->bytes);
    if (isnan(point->share)) {
        g_string_append(text, "; this part's peak is unknown\n");
        return;
    }
    g_string_append_printf(text, ", %.1f%% of %s limit of ", point->share * 100,
                           point->memory_is_roof ? "main memory's" : "all cores'");
    append_rate(text, point->operations_per_s / point->share);
    g_string_append_c(text, '\n');
}

static void describe_rooflines(const NpOperatorProfile *profile, const NpKernelSummary *summary,
                               GString *text)
{
    g_string_append(text, "  Roofline      ");
    if (profile->chip && !profile->chip->definitions->roofline->len)
        g_string_append(text, "N/A: this chip does not count operations\n");
    else if (!summary->rooflines->len)
        describe_absence(profile, summary->rooflines_need, text);
    for (guint i = 0; i < summary->rooflines->len; i++) {
        g_string_append(text, i ? "                " : "");
        describe_point(&g_array_index(summary->rooflines, NpRoofline, i), text);
    }
}

static void describe_balance(const NpOperatorProfile *profile, const NpKernelSummary *summary,
                             GString *text)
{
    g_string_append(text, "  Imbalance     ");
    if (summary->slowest && summary->imbalance < SMALLEST_SHOWN)
        g_string_append(text, "none: all blocks take the same time\n");
    else if (summary->slowest)
        g_string_append_printf(text, "the slowest block, %u, takes %.1f%% longer than the mean\n",
                               summary->slowest->block, summary->imbalance * 100);
    else if (profile->facts.blocks == 1)
        g_string_append(text, "none: there is one block\n");
    else if (profile->chip && profile->chip->kind_count == 1)
        g_string_append(text, "N/A: this chip counts all blocks together\n");
    else
        g_string_append(text, "N/A\n");
}

static void describe_origin(const NpOperatorProfile *profile, GString *text)
{
    if (profile->has_vendor_tables)
        g_string_append(text, "  Metrics       from the launch's CSV files\n");
    if (!profile->assumed_table)
        return;
    g_autofree char *name = g_path_get_basename(profile->assumed_table);
    g_autofree char *printable = np_text_printable(name);
    g_string_append_printf(
        text, "  Metrics       assume the pass table %s, as the dump records none\n", printable);
}

char *np_kernel_summary_text(const NpOperatorProfile *profile, const NpKernelSummary *summary)
{
    GString *text = g_string_new(NULL);
    describe_launch(profile, text);
    describe_pipes(profile, summary, text);
    describe_paths(profile, summary, text);
    describe_rooflines(profile, summary, text);
    describe_balance(profile, summary, text);
    describe_origin(profile, text);
    return g_string_free(text, FALSE);
}
