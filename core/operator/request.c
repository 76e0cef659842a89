#include "operator/request.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define LIST_LENGTH_MAX 1022

typedef struct Option Option;

struct Option {
    const char *flag;
    const char *placeholder;
    const char *help;     /* NULL hides it from the command line. */
    const char *fallback; /* NULL leaves the field zero. */
    gboolean (*parse)(const Option *option, const char *text, void *field, GError **error);
    size_t offset;
    uint64_t least, most;
};

static const char *const mode_names[] = {"kernel", "application", "range"};

const char *np_replay_mode_name(NpReplayMode mode)
{
    return mode_names[mode];
}

static gboolean parse_metrics(G_GNUC_UNUSED const Option *option, const char *text, void *field,
                              GError **error)
{
    return np_metrics_parse(text, field, error);
}

static gboolean parse_mode(G_GNUC_UNUSED const Option *option, const char *text, void *field,
                           GError **error)
{
    for (NpReplayMode mode = 0; mode < G_N_ELEMENTS(mode_names); mode++)
        if (g_ascii_strcasecmp(text, mode_names[mode]) == 0) {
            *(NpReplayMode *)field = mode;
            return TRUE;
        }
    return np_fail(error, NP_ERROR_USAGE, "'%s' is not kernel, application or range", text);
}

static gboolean parse_number(const Option *option, const char *text, void *field, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, option->least, option->most, field, NULL) ||
           np_fail(error, NP_ERROR_USAGE,
                   "'%s' is not a number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT, text,
                   option->least, option->most);
}

static gboolean parse_switch(G_GNUC_UNUSED const Option *option, const char *text, void *field,
                             GError **error)
{
    bool *on = field;
    *on = g_ascii_strcasecmp(text, "on") == 0;
    return *on || g_ascii_strcasecmp(text, "off") == 0 ||
           np_fail(error, NP_ERROR_USAGE, "'%s' is not on or off", text);
}

static gboolean parse_list(G_GNUC_UNUSED const Option *option, const char *text, void *field,
                           GError **error)
{
    if (strlen(text) > LIST_LENGTH_MAX)
        return np_fail(error, NP_ERROR_USAGE, "the list is longer than %d characters",
                       LIST_LENGTH_MAX);
    GStrv items = *(GStrv *)field = g_strsplit(text, "|", -1);
    return (*items && !g_strv_contains((const char *const *)items, "")) ||
           np_fail(error, NP_ERROR_USAGE, "'%s' has an empty name", text);
}

static gboolean parse_path(G_GNUC_UNUSED const Option *option, const char *text, void *field,
                           G_GNUC_UNUSED GError **error)
{
    *(char **)field = g_canonicalize_filename(text, NULL);
    return TRUE;
}

#define FIELD(name) offsetof(NpOpRequest, name)

static const Option table[NP_OP_OPTION_COUNT] = {
    [NP_OP_METRICS] = {"aic-metrics", "LIST", "Metrics to collect, separated by commas (Default)",
                       "Default", parse_metrics, FIELD(metrics)},
    [NP_OP_KERNEL_NAME] = {"kernel-name", "A|B", "Kernels whose names start so, or match with *",
                           NULL, parse_list, FIELD(kernel_names)},
    [NP_OP_LAUNCH_COUNT] = {"launch-count", "N", "Launches to profile on each device (1)", "1",
                            parse_number, FIELD(launch_count), 1, 5000},
    [NP_OP_LAUNCH_SKIP] = {"launch-skip-before-match", "N",
                           "Launches to pass over first, whatever their names (0)", "0",
                           parse_number, FIELD(launch_skip), 0, 1000},
    [NP_OP_REPLAY_MODE] = {"replay-mode", "MODE",
                           "Repeat the kernel, application or range (kernel)", "kernel", parse_mode,
                           FIELD(mode)},
    [NP_OP_WARM_UP] = {"warm-up", "N", "Runs before the first pass (5)", "5", parse_number,
                       FIELD(warm_up), 0, 500},
    [NP_OP_KILL] = {"kill", "on|off", "End the program after the last profiled launch (off)", "off",
                    parse_switch, FIELD(kill)},
    [NP_OP_MSTX] = {"mstx", "on|off", "Profile only launches inside mstx ranges (off)", "off",
                    parse_switch, FIELD(mstx)},
    [NP_OP_MSTX_INCLUDE] = {"mstx-include", "A|B", "The messages of those ranges (any)", NULL,
                            parse_list, FIELD(range_names)},
    [NP_OP_CLEAR_L2] = {"clear-l2", "on|off", "Clear the L2 cache before each pass (on)", "on",
                        parse_switch, FIELD(clear_l2)},
    [NP_OP_WAIT_LIMIT] = {"wait-limit", "MS", "How long to wait for one pass (10000)", "10000",
                          parse_number, FIELD(wait_ms), 1, INT32_MAX},
    [NP_OP_SPLIT_SIZE] = {"split-size", "MIB", "The largest instruction file (1024)", "1024",
                          parse_number, FIELD(split_mib), 3, 1024},
    [NP_OP_PASS_TABLE] = {"pass-table", "INI", "A pass table in place of the chip's", NULL,
                          parse_path, FIELD(pass_table)},
    /* np_session_is_beside_replay() looks for this one's variable. */
    [NP_OP_FOLDER] = {"folder", NULL, NULL, NULL, parse_path, FIELD(folder)},
    [NP_OP_RUN] = {"run", NULL, NULL, "0", parse_number, FIELD(run), 0, UINT8_MAX},
};

void np_op_options_clear(NpOpOptions *options)
{
    for (size_t i = 0; i < NP_OP_OPTION_COUNT; i++)
        g_clear_pointer(&options->values[i], g_free);
}

void np_op_options_add_flags(NpOpOptions *options, GOptionContext *context)
{
    for (size_t i = 0; i < NP_OP_OPTION_COUNT; i++) {
        const GOptionEntry entries[] = {{table[i].flag, 0, 0, G_OPTION_ARG_FILENAME,
                                         &options->values[i], table[i].help, table[i].placeholder},
                                        {0}};
        if (table[i].help)
            g_option_context_add_main_entries(context, entries, NULL);
    }
}

static char *variable_name(const Option *option)
{
    g_autofree char *flag = g_ascii_strup(option->flag, -1);
    return g_strconcat("NPUPROF_OP_", g_strdelimit(flag, "-", '_'), NULL);
}

GStrv np_op_options_export(const NpOpOptions *options, GStrv environment)
{
    for (size_t i = 0; i < NP_OP_OPTION_COUNT; i++) {
        g_autofree char *name = variable_name(&table[i]);
        /* The program may change its folder. */
        g_autofree char *value = options->values[i] && table[i].parse == parse_path
                                     ? g_canonicalize_filename(options->values[i], NULL)
                                     : g_strdup(options->values[i]);
        environment = value ? g_environ_setenv(environment, name, value, TRUE)
                            : g_environ_unsetenv(environment, name);
    }
    return environment;
}

bool np_op_options_import(NpOpOptions *options)
{
    for (size_t i = 0; i < NP_OP_OPTION_COUNT; i++) {
        g_autofree char *name = variable_name(&table[i]);
        options->values[i] = g_strdup(secure_getenv(name));
    }
    return options->values[NP_OP_FOLDER] != NULL;
}

static gboolean check_combination(const NpOpRequest *request, GError **error)
{
    const NpMetrics traces = NP_METRIC_BIT(NP_METRIC_PC_SAMPLING) |
                             NP_METRIC_BIT(NP_METRIC_PIPE_TIMELINE) | NP_METRIC_BIT(NP_METRIC_HCCS);
    if (request->range_names && !request->mstx)
        return np_fail(error, NP_ERROR_USAGE, "--mstx-include needs --mstx=on");
    if (request->mode != NP_REPLAY_RANGE)
        return TRUE;
    if (!request->mstx)
        return np_fail(error, NP_ERROR_USAGE, "--replay-mode=range needs --mstx=on");
    g_autofree char *unsplittable = np_metrics_text(request->metrics & traces);
    return !*unsplittable ||
           np_fail(error, NP_ERROR_USAGE,
                   "the data of %s does not say which kernel of a range it is from; use "
                   "--replay-mode=kernel",
                   unsplittable);
}

gboolean np_op_request_parse(const NpOpOptions *options, NpOpRequest *request, GError **error)
{
    *request = (NpOpRequest){0};
    for (size_t i = 0; i < NP_OP_OPTION_COUNT; i++) {
        const Option *option = &table[i];
        const char *text = options->values[i] ? options->values[i] : option->fallback;
        if (text && !option->parse(option, text, (char *)request + option->offset, error)) {
            g_prefix_error(error, "--%s: ", option->flag);
            return FALSE;
        }
    }
    return check_combination(request, error);
}

void np_op_request_clear(NpOpRequest *request)
{
    g_strfreev(request->kernel_names);
    g_strfreev(request->range_names);
    g_free(request->pass_table);
    g_free(request->folder);
    *request = (NpOpRequest){0};
}
