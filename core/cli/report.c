#include "base/error.h"
#include "cli/report-flags.h"
#include "report/files.h"

typedef struct {
    const NpReport *report;
    const NpReportOptions *options;
} Result;

static void write_page(NpOutput *output, const void *report)
{
    np_write_page(output, report);
}

static void write_timeline(NpOutput *output, const void *data)
{
    const Result *result = data;
    np_write_merged_timeline(output, result->report, result->options);
}

static gboolean print_report(const NpReport *report, const NpReportFlags *flags, GError **error)
{
    if (flags->csv)
        return np_print_report_csv(report, flags->show.operators, error);
    return flags->json ? np_print_json(&np_report_schema, report, error)
                       : np_print_report(report, &flags->show, error);
}

static int run(int argc, char **argv)
{
    g_autofree char *timeline = NULL, *iterations = NULL;
    const GOptionEntry entries[] = {
        {"timeline", 0, 0, G_OPTION_ARG_FILENAME, &timeline,
         "Also write one timeline of all ranks (.pftrace or .json)", "FILE"},
        {"iterations", 0, 0, G_OPTION_ARG_STRING, &iterations,
         "How many iterations each of several runs has", "N"},
        {NULL},
    };
    g_autoptr(GError) error = NULL;
    g_auto(NpReportFlags) flags = {0};
    if (!np_report_flags_parse(&flags, &np_command_report, entries, argc, argv, &error) ||
        !np_check_file_flag("--timeline", timeline, &error))
        return np_command_fail(&np_command_report, error);
    uint64_t count = 0;
    if (iterations && (!np_parse_number(iterations, INT_MAX, &count) || count == 0))
        return np_command_misused(&np_command_report, "--iterations takes a number from 1");
    flags.options.iterations = (int)count;

    g_autoptr(NpReport) report =
        np_report_new((const char *const *)flags.paths, &flags.options, &error);
    if (!report || !print_report(report, &flags, &error) ||
        !np_write_result(flags.html, write_page, report, &error) ||
        !np_write_result(timeline, write_timeline, &(Result){report, &flags.options}, &error))
        return np_command_fail(&np_command_report, error);
    return report->complete ? NP_EXIT_OK : NP_EXIT_INCOMPLETE;
}

const NpCommand np_command_report = {
    .name = "report",
    .arguments = "CAPTURE...",
    .summary = "Say where the time went, and which rank holds up the others",
    .example = "npuprof report profiles --html report.html",
    .run = run,
};
