#include "base/error.h"
#include "base/log.h"
#include "cli/report-flags.h"
#include "output/interrupt.h"
#include "report/files.h"

typedef void Writer(NpOutput *output, const NpReport *report, const NpReportOptions *options);

static void write_page(NpOutput *output, const NpReport *report,
                       const NpReportOptions *options G_GNUC_UNUSED)
{
    np_write_page(output, report);
}

/* The new file takes the place of the old one, which must not happen to a device or a folder. */
static gboolean check_file(const char *flag, const char *path, GError **error)
{
    if (path &&
        (!*path || g_str_has_suffix(path, "/") ||
         (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))))
        return np_fail(error, NP_ERROR_USAGE, "%s takes the name of an ordinary file, not '%s'",
                       flag, path);
    return TRUE;
}

static gboolean write_file(const char *path, Writer *write, const NpReport *report,
                           const NpReportOptions *options, GError **error)
{
    if (!path)
        return TRUE;
    G_GNUC_UNUSED g_autoptr(NpInterruptGuard) guard = np_interrupt_guard_new();
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autoptr(NpOutputFolder) folder = np_output_folder_new(parent, NULL);
    if (!folder)
        return np_fail(error, NP_ERROR_FAILED,
                       "cannot write %s: its folder cannot be made or written; choose another",
                       path);
    write(np_output_open(folder, name), report, options);
    if (!np_output_folder_commit(folder, error))
        return FALSE;
    np_log("wrote %s", path);
    return TRUE;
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
    g_autofree char *html = NULL, *timeline = NULL, *iterations = NULL;
    const GOptionEntry entries[] = {
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &html, "Also write a self-contained web page",
         "FILE"},
        {"timeline", 0, 0, G_OPTION_ARG_FILENAME, &timeline,
         "Also write one timeline of all ranks (.pftrace or .json)", "FILE"},
        {"iterations", 0, 0, G_OPTION_ARG_STRING, &iterations,
         "How many iterations each of several runs has", "N"},
        {NULL},
    };
    g_autoptr(GError) error = NULL;
    g_auto(NpReportFlags) flags = {0};
    if (!np_report_flags_parse(&flags, &np_command_report, entries, argc, argv, &error) ||
        !check_file("--html", html, &error) || !check_file("--timeline", timeline, &error))
        return np_command_fail(&np_command_report, error);
    uint64_t count = 0;
    if (iterations && (!np_parse_number(iterations, INT_MAX, &count) || count == 0))
        return np_command_misused(&np_command_report, "--iterations takes a number from 1");
    flags.options.iterations = (int)count;

    g_autoptr(NpReport) report =
        np_report_new((const char *const *)flags.paths, &flags.options, &error);
    if (!report || !print_report(report, &flags, &error) ||
        !write_file(html, write_page, report, &flags.options, &error) ||
        !write_file(timeline, np_write_merged_timeline, report, &flags.options, &error))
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
