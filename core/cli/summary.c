#include "cli/summary.h"

#include "base/file.h"
#include "base/log.h"
#include "cli/command.h"
#include "output/print.h"
#include "report/digest-file.h"
#include "report/report.h"
#include "report/terminal/terminal.h"

/* The export has left its digests in the captures, so complete ones are not read again. */
static gboolean print_report(const char *const *captures, const NpExportOptions *export,
                             GError **error)
{
    const NpReportOptions options = {export->plugins, export->fallback, .rank = NP_ALL_RANKS};
    g_autoptr(NpReport) report = np_report_new(captures, &options, error);
    return report && np_print("\n", error) &&
           np_print_report(report, &(NpShowOptions){NP_DEFAULT_TOP}, error);
}

int np_summarize(const NpSettings *settings, char *const *captures, NpFormats formats)
{
    g_autoptr(NpRegistry) plugins = np_registry_of(settings);
    NpExportOptions options = {
        .formats = formats,
        .plugins = plugins,
        .fallback = np_settings_text(settings, "soc.fallback"),
        .add_sink = np_pipeline_add_digest_file,
        .brief = TRUE,
    };
    const char *const *paths = (const char *const *)captures;
    G_GNUC_UNUSED g_auto(NpFileIdentity) own = np_act_as_owner(paths[0]);
    gboolean complete = TRUE;
    g_autoptr(GError) error = NULL;
    if (np_export(paths, &options, &complete, &error) && print_report(paths, &options, &error))
        return complete ? NP_EXIT_OK : NP_EXIT_INCOMPLETE;
    np_log("%s", error->message);
    return NP_EXIT_FAILED;
}

int np_judge_captures(const NpSettings *settings, char *const *captures)
{
    g_autoptr(NpRegistry) plugins = np_registry_of(settings);
    const NpReportOptions options = {.plugins = plugins,
                                     .fallback = np_settings_text(settings, "soc.fallback"),
                                     .rank = NP_ALL_RANKS};
    int status = NP_EXIT_OK;
    for (char *const *capture = captures; *capture; capture++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(NpReport) report =
            np_report_new((const char *[]){*capture, NULL}, &options, &error);
        if (report && report->complete)
            continue;
        if (report)
            np_log("%s is incomplete; 'npuprof report' says what it lacks", *capture);
        else
            np_log("%s", error->message);
        status = NP_EXIT_INCOMPLETE;
    }
    return status;
}
