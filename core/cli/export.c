#include "cli/command.h"

#include <string.h>

#include "archive/inputs.h"
#include "archive/unpack.h"
#include "base/error.h"
#include "base/strv.h"
#include "cli/selection-flags.h"
#include "config/settings.h"
#include "export/export.h"
#include "plugin/registry.h"
#include "report/digest-file.h"

typedef struct {
    char *output, *only, *config, *shard, *pass_table;
    GStrv captures;
    NpSelectionFlags selection;
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    char *texts[] = {arguments->output, arguments->only, arguments->config, arguments->shard,
                     arguments->pass_table};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(arguments->captures);
    np_selection_flags_clear(&arguments->selection);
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

static gboolean set_shard(const char *rank, const char *size, NpExportOptions *options)
{
    uint64_t shard = 0, shards = 0;
    if (!np_parse_number(rank, UINT_MAX, &shard) || !np_parse_number(size, UINT_MAX, &shards) ||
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
    if (!np_selection_flags_add(&arguments->selection, context, true, argc, argv, error) ||
        !np_refuse_conflicts(entries, argc, argv, error) ||
        !g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    if (!arguments->captures)
        return np_fail(error, NP_ERROR_USAGE, "name a capture, or a folder above some");
    if (arguments->output && !*arguments->output)
        return np_fail(error, NP_ERROR_USAGE, "-o needs a folder");
    options->output = arguments->output;
    options->pass_table = arguments->pass_table;
    NpSelection selection = {0};
    if (!np_selection_flags_parse(&arguments->selection, &selection, error))
        return FALSE;
    options->filter = selection.filter;
    return (!arguments->only || parse_formats(arguments->only, &options->formats, error)) &&
           (!arguments->shard || parse_shard(arguments->shard, options, error));
}

/* An archive's own folder does not last, so without -o its files go beside the archive. */
static gboolean export_inputs(GStrv paths, const NpExportOptions *options, gboolean *complete,
                              GError **error)
{
    g_auto(GStrv) named = g_strdupv(paths);
    if (!np_unpack_inputs(paths, error))
        return FALSE;
    g_autoptr(GPtrArray) others = np_strv_new();
    for (guint i = 0; paths[i]; i++) {
        if (options->output || g_str_equal(paths[i], named[i])) {
            np_strv_add(others, paths[i]);
            continue;
        }
        NpExportOptions beside = *options;
        g_autofree char *input = g_file_test(named[i], G_FILE_TEST_IS_DIR)
                                     ? g_canonicalize_filename(named[i], NULL)
                                     : g_strdup(named[i]);
        g_autofree char *output =
            g_strdup_printf("%.*s_export", (int)np_archive_stem_length(input), input);
        beside.output = output;
        gboolean is_complete = TRUE;
        if (!np_export((const char *const[]){paths[i], NULL}, &beside, &is_complete, error))
            return FALSE;
        *complete = *complete && is_complete;
    }
    g_auto(GStrv) together = np_strv_end(others);
    gboolean are_complete = TRUE;
    if (together[0] && !np_export((const char *const *)together, options, &are_complete, error))
        return FALSE;
    *complete = *complete && are_complete;
    return TRUE;
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(Arguments) arguments = {0};
    NpExportOptions options = {.formats = NP_FORMATS_DEFAULT,
                               .add_sink = np_pipeline_add_digest_file};
    if (!parse(argc, argv, &arguments, &options, &error))
        return np_command_fail(&np_command_export, error);

    g_autoptr(NpSettings) settings = np_settings_load(arguments.config, &error);
    if (!settings)
        return np_command_fail(&np_command_export, error);
    g_autoptr(NpRegistry) plugins = np_registry_of(settings);
    options.plugins = plugins;
    options.fallback = np_settings_text(settings, "soc.fallback");

    gboolean complete = TRUE;
    if (!export_inputs(arguments.captures, &options, &complete, &error))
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
