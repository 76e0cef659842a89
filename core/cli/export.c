#include "cli/command.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "config/settings.h"
#include "export/export.h"
#include "plugin/registry.h"
#include "report/digest/file.h"

typedef struct {
    char *output, *only, *config, *from, *to, *step, *model, *device, *shard, *pass_table;
    GStrv captures;
    GArray *devices; /* uint32_t, for the filter. */
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    char *texts[] = {arguments->output,     arguments->only, arguments->config, arguments->from,
                     arguments->to,         arguments->step, arguments->device, arguments->shard,
                     arguments->pass_table, arguments->model};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(arguments->captures);
    g_array_unref(arguments->devices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static gboolean parse_formats(const char *text, NpFormats *formats, GError **error)
{
    static const struct {
        const char *name;
        NpFormats format;
    } known[] = {
        {"summary", NP_FORMAT_SUMMARY},   {"timeline", NP_FORMAT_TIMELINE},
        {"db", NP_FORMAT_DATABASE},       {"analyze", NP_FORMAT_ANALYSIS},
        {"perfetto", NP_FORMAT_PERFETTO},
    };
    *formats = 0;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    guint recognised = 0;
    for (char **word = words; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
            if (strcmp(*word, known[i].name) == 0) {
                *formats |= known[i].format;
                recognised++;
            }
        }
    }
    if (recognised == 0 || recognised != g_strv_length(words))
        return np_fail(
            error, NP_ERROR_USAGE,
            "--only takes a list of summary, timeline, db, analyze and perfetto, not '%s'", text);
    return TRUE;
}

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

static gboolean parse_number(const char *text, uint64_t most, uint64_t *number)
{
    return text && g_ascii_string_to_unsigned(text, 10, 0, most, number, NULL);
}

static gboolean parse_steps(const char *text, NpFilter *filter, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    filter->by_step = true;
    if (parse_number(ends[0], UINT64_MAX, &filter->first_step) &&
        parse_number(ends[1] ? ends[1] : ends[0], UINT64_MAX, &filter->last_step) &&
        filter->first_step <= filter->last_step)
        return TRUE;
    return np_fail(error, NP_ERROR_USAGE, "--step takes a step or a range such as 3-5, not '%s'",
                   text);
}

/* The vendor's files give steps, which belong to no model, the highest id. */
static gboolean parse_model(const char *text, NpFilter *filter, GError **error)
{
    uint64_t id = 0;
    if (!parse_number(text, UINT32_MAX, &id))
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
    for (char **word = words; parse_number(*word, INT32_MAX, &id); word++)
        g_array_append_vals(devices, &(uint32_t){(uint32_t)id}, 1);
    if (devices->len > 0 && devices->len == g_strv_length(words))
        return TRUE;
    return np_fail(error, NP_ERROR_USAGE, "--device takes device ids such as 0,2, not '%s'", text);
}

static gboolean parse_filter(const Arguments *arguments, NpFilter *filter, GError **error)
{
    if ((arguments->from && !parse_time("--from", arguments->from, &filter->from_ns, error)) ||
        (arguments->to && !parse_time("--to", arguments->to, &filter->to_ns, error)) ||
        (arguments->step && !parse_steps(arguments->step, filter, error)) ||
        (arguments->model && !parse_model(arguments->model, filter, error)) ||
        (arguments->device && !parse_devices(arguments->device, arguments->devices, error)))
        return FALSE;
    if (arguments->to && filter->to_ns <= filter->from_ns)
        return np_fail(error, NP_ERROR_USAGE, "--to must be later than --from");
    filter->devices = (const uint32_t *)arguments->devices->data;
    filter->device_count = arguments->devices->len;
    return TRUE;
}

static gboolean set_shard(const char *rank, const char *size, NpExportOptions *options)
{
    uint64_t shard = 0, shards = 0;
    if (!parse_number(rank, UINT_MAX, &shard) || !parse_number(size, UINT_MAX, &shards) ||
        shard >= shards)
        return FALSE;
    options->shard = (unsigned)shard;
    options->shards = (unsigned)shards;
    return TRUE;
}

static gboolean parse_shard(const char *text, NpExportOptions *options, GError **error)
{
    /*
     * MPI first: under mpirun in a Slurm job, Slurm's variables describe the job. SLURM_NTASKS is
     * not used, since a batch script has it too, though it runs only once.
     */
    static const char *const launchers[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    if (strcmp(text, "auto") != 0) {
        g_auto(GStrv) parts = g_strsplit(text, "/", 2);
        if (parts[0] && set_shard(parts[0], parts[1], options))
            return TRUE;
        return np_fail(error, NP_ERROR_USAGE,
                       "--shard takes auto, or I/N with I from 0 to N - 1, not '%s'", text);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        if (set_shard(g_getenv(launchers[i][0]), g_getenv(launchers[i][1]), options))
            return TRUE;
    }
    return np_fail(error, NP_ERROR_USAGE,
                   "--shard auto found no rank; run it under srun or mpirun, or give --shard I/N");
}

static gboolean parse(int argc, char **argv, Arguments *arguments, NpExportOptions *options,
                      GError **error)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output,
         "Write here, and not in the capture", "DIR"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &arguments->only,
         "Of summary,timeline,db,analyze,perfetto (default: all but the last)", "LIST"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &arguments->from,
         "Start of a window, such as 1.5s into the capture", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &arguments->to, "End of the window", "TIME"},
        {"step", 0, 0, G_OPTION_ARG_STRING, &arguments->step, "Only this step, or these", "N[-M]"},
        {"model", 0, 0, G_OPTION_ARG_STRING, &arguments->model,
         "Only this model; --step then counts its iterations", "ID"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &arguments->device, "Only these devices", "LIST"},
        {"shard", 0, 0, G_OPTION_ARG_STRING, &arguments->shard,
         "Take this process's share of the captures", "auto|I/N"},
        {"pass-table", 0, 0, G_OPTION_ARG_FILENAME, &arguments->pass_table,
         "For operator dumps that do not record their events", "INI"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &arguments->config,
         "Settings, for the plugins' path", "INI"},
        {"as-msprof", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options->as_msprof},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->captures},
        {NULL},
    };
    g_autoptr(GOptionContext) context = np_command_options(&np_command_export, entries);
    if (!np_refuse_conflicts(entries, argc, argv, error) ||
        !g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    if (!arguments->captures)
        return np_fail(error, NP_ERROR_USAGE, "name a capture, or a folder above some");
    if (arguments->output && !*arguments->output)
        return np_fail(error, NP_ERROR_USAGE, "-o needs a folder");
    options->output = arguments->output;
    options->pass_table = arguments->pass_table;
    return (!arguments->only || parse_formats(arguments->only, &options->formats, error)) &&
           (!arguments->shard || parse_shard(arguments->shard, options, error)) &&
           parse_filter(arguments, &options->filter, error);
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(Arguments) arguments = {.devices = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    NpExportOptions options = {.formats = NP_FORMATS_DEFAULT,
                               .add_sink = np_pipeline_add_digest_file};
    if (!parse(argc, argv, &arguments, &options, &error))
        return np_command_fail(&np_command_export, error);

    g_autoptr(NpSettings) settings = np_settings_load(arguments.config, &error);
    if (!settings)
        return np_command_fail(&np_command_export, error);
    g_autoptr(NpRegistry) plugins = np_registry_new(np_settings_text(settings, "plugins.path"));
    options.plugins = plugins;
    options.fallback = np_settings_text(settings, "soc.fallback");

    gboolean complete = TRUE;
    if (!np_export((const char *const *)arguments.captures, &options, &complete, &error))
        return np_command_fail(&np_command_export, error);
    return complete ? NP_EXIT_OK : NP_EXIT_INCOMPLETE;
}

const NpCommand np_command_export = {
    .name = "export",
    .arguments = "CAPTURE...",
    .summary = "Decode captures into summaries, timelines and a database",
    .example = "npuprof export profiles -o results --only summary,perfetto --step 3",
    .run = run,
};
