#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "cli/summary.h"
#include "plugin/columns.h"
#include "plugin/plugin.h"
#include "query/query.h"

#define DEFAULT_OUTPUT "npuprof-demo"

/* A machine's own policy might leave the demo with nothing to show, so it takes only plugins. */
static NpSettings *demo_settings(const char *output, GError **error)
{
    g_autoptr(NpSettings) deployed = np_settings_load(NULL, error);
    if (!deployed)
        return NULL;
    const char *const values[][2] = {
        {"output.dir", output ? output : DEFAULT_OUTPUT},
        {"plugins.path", np_settings_text(deployed, "plugins.path")},
        {"collect.runtime_api", "on"},
        {"collect.msproftx", "on"},
    };
    g_autoptr(NpSettings) settings = np_settings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (!np_settings_set(settings, values[i][0], values[i][1], "npuprof demo", error))
            return NULL;
    return g_steal_pointer(&settings);
}

/* A query for the columns of a group that the report does not show; "" if there are none. */
static char *metrics_query(const NpPlugin *chip, const char *group)
{
    g_autoptr(NpColumns) columns =
        np_columns_new(chip, &(NpColumnSetup){{group, group}, {"0", "0"}});
    size_t count = 0;
    const NpColumn *list = columns ? np_columns_list(columns, &count) : NULL;
    GString *sql = g_string_new(NULL);
    for (const NpColumn *column = list; count--; column++) {
        if (!column->heading || column->pipe.name || column->unit == NP_COLUMN_TIME ||
            g_str_has_suffix(column->heading, "total_cycles"))
            continue;
        g_autofree char *name = g_strndup(column->heading, strcspn(column->heading, "("));
        g_string_append_printf(sql,
                               "%sSELECT '%s' AS metric, round(avg(nullif([%s], 0)), 3) AS mean "
                               "FROM operators",
                               sql->len ? " UNION ALL " : "", name, name);
    }
    return g_string_free(sql, FALSE);
}

/* Shows the chip's own metrics, which is what a user who names a chip wants to see. */
static gboolean show_metrics(const NpSettings *settings, const char *soc, char **captures,
                             GError **error)
{
    g_autoptr(NpRegistry) plugins = np_registry_of(settings);
    const NpPlugin *chip = np_registry_find_soc(plugins, soc, NP_NO_CHIP_ID, NULL, NULL);
    g_auto(GStrv) groups = chip ? np_plugin_list(chip, "soc", "metric_groups") : NULL;
    g_autofree char *sql = groups && *groups ? metrics_query(chip, *groups) : NULL;
    if (!sql || !*sql)
        return TRUE;
    puts("\nThe chip's metrics besides its pipes, over the operators where they are not 0:");
    bool complete = true;
    const NpQueryOptions options = {.form = NP_RESULT_TEXT, .reader = {plugins}};
    return np_query((const char *const *)captures, sql, &options, &complete, error);
}

/* `pytorch` is NULL, or the folder of a PyTorch job, which the capture goes into. */
static int show(NpSettings *settings, const char *soc, char *pytorch)
{
    g_autofree char *job = np_installed_path(pytorch ? "lib/npuprof/sim/sample-pytorch"
                                                     : "lib/npuprof/sim/sample-train");
    g_auto(GStrv) environment = np_launch_environment(soc ? soc : "", settings);
    g_auto(GStrv) captures = NULL;
    g_autoptr(GError) error = NULL;
    np_log("profiling a training job on the simulator; its figures say nothing about hardware");
    int status =
        np_launch_record(settings, (char *[]){job, pytorch, NULL}, environment, &captures, &error);
    if (status < 0)
        return np_command_fail(&np_command_demo, error);
    if (status > 0 || !*captures) {
        np_log("the sample job %s", status ? "failed" : "made no capture");
        return NP_EXIT_FAILED;
    }
    status =
        np_summarize(settings, pytorch ? (char *[]){pytorch, NULL} : captures, NP_FORMATS_DEFAULT);
    if (status == NP_EXIT_OK && soc && !pytorch && !show_metrics(settings, soc, captures, &error))
        return np_command_fail(&np_command_demo, error);
    return status;
}

/* Named as torch_npu.profiler would name it. */
static char *pytorch_folder(const char *output)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d%H%M%S");
    return g_strdup_printf("%s/demo_%d_%s%03d_ascend_pt", output ? output : DEFAULT_OUTPUT,
                           getpid(), stamp, g_date_time_get_microsecond(now) / 1000);
}

static int run(int argc, char **argv)
{
    g_autofree char *output = NULL;
    g_autofree char *soc = NULL;
    gboolean pytorch = FALSE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The folder for the capture [" DEFAULT_OUTPUT "]", "DIR"},
        {"soc", 0, 0, G_OPTION_ARG_STRING, &soc,
         "The chip to simulate ('npuprof plugins' lists them)", "SOC"},
        {"pytorch", 0, 0, G_OPTION_ARG_NONE, &pytorch, "Simulate a job under torch_npu.profiler",
         NULL},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_demo, entries);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error))
        return np_command_fail(&np_command_demo, error);
    if (argc > 1)
        return np_command_misused(&np_command_demo, "'%s' is not an option", argv[1]);
    g_autofree char *folder = pytorch ? pytorch_folder(output) : NULL;
    g_autoptr(NpSettings) settings = demo_settings(folder ? folder : output, &error);
    return settings ? show(settings, soc, folder) : np_command_fail(&np_command_demo, error);
}

const NpCommand np_command_demo = {
    .name = "demo",
    .arguments = "",
    .summary = "Record, export and report a simulated training job",
    .example = "npuprof demo -o demo",
    .run = run,
};
