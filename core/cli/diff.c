#include <math.h>

#include "base/error.h"
#include "cli/reading.h"
#include "report/compare.h"

static gboolean parse_threshold(const char *text, double *share, GError **error)
{
    char *end = NULL;
    *share = text ? g_ascii_strtod(text, &end) / 100 : NAN;
    if (!text ||
        (end != text && (!*end || g_str_equal(end, "%")) && *share >= 0 && isfinite(*share)))
        return TRUE;
    return np_fail(error, NP_ERROR_USAGE, "--fail-over takes a percentage such as 5, not '%s'",
                   text);
}

/* A gate that has nothing to compare must not pass. */
static json_object *read_side(const char *path, const NpReading *reading, double fail_over,
                              GError **error)
{
    g_autoptr(json_object) report =
        np_report_new((const char *const[]){path, NULL}, &reading->options, error);
    if (!report || isnan(fail_over) ||
        np_json_number(np_json_get(report, "operators"), "count") > 0)
        return g_steal_pointer(&report);
    np_fail(error, NP_ERROR_INVALID,
            "%s holds no operator for --fail-over to judge; see 'npuprof report'", path);
    return NULL;
}

static gboolean print_comparison(json_object *comparison, const NpReading *reading, GError **error)
{
    return reading->json ? np_print_json(comparison, error)
                         : np_print_comparison(comparison, reading->view.top, error);
}

static int compare(const NpReading *reading, double fail_over)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_object) before = read_side(reading->paths[0], reading, fail_over, &error);
    g_autoptr(json_object) after =
        before ? read_side(reading->paths[1], reading, fail_over, &error) : NULL;
    g_autoptr(json_object) comparison =
        after ? np_compare(before, after, reading->view.by_name, fail_over) : NULL;
    if (!comparison || !print_comparison(comparison, reading, &error))
        return np_command_fail(&np_command_diff, error);
    if (np_json_length(np_json_get(comparison, "regressions")) > 0)
        return NP_EXIT_FAILED;
    return np_json_flag(before, "complete") && np_json_flag(after, "complete") ? NP_EXIT_OK
                                                                               : NP_EXIT_INCOMPLETE;
}

static int run(int argc, char **argv)
{
    g_autofree char *threshold = NULL;
    const GOptionEntry entries[] = {
        {"fail-over", 0, 0, G_OPTION_ARG_STRING, &threshold,
         "Exit with 1 if the job or an operator got this much slower", "PERCENT"},
        {NULL},
    };
    double fail_over = NAN;
    g_autoptr(GError) error = NULL;
    g_auto(NpReading) reading = {0};
    if (!np_reading_parse(&reading, &np_command_diff, entries, argc, argv, &error) ||
        !parse_threshold(threshold, &fail_over, &error))
        return np_command_fail(&np_command_diff, error);
    if (g_strv_length(reading.paths) != 2)
        return np_command_misused(&np_command_diff, "name two things to compare: BEFORE AFTER");
    return compare(&reading, fail_over);
}

const NpCommand np_command_diff = {
    .name = "diff",
    .arguments = "BEFORE AFTER",
    .summary = "Say what changed between two captures or saved reports",
    .example = "npuprof diff before after --fail-over 5",
    .run = run,
};
