/* Takes simulated jobs through each consumer, and holds the results against what the device did. */
#include "base/error.h"
#include "base/paths.h"
#include "conformance/check-files.h"
#include "plugin/plugin.h"

#include <npuprof/plugin.h>

#include <inttypes.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#define NPUPROF "bin/npuprof"
#define TRAINING "lib/npuprof/sim/sample-train"
#define STEPS 2
#define TRAINING_OPTIONS "--steps", G_STRINGIFY(STEPS), "--layers", "1"
#define REPLAYED_KERNEL "matmul_cube"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static bool has_counters(const NpJob *job)
{
    return np_plugin_value(job->plugin, "soc", "metric_groups") &&
           np_job_stream(job, NPUPROF_STREAM_COUNTERS);
}

/* One of the role's channels must have been started, and must have sent something. */
static gboolean check_channel(const NpJob *job, npuprof_stream_role role, const char *what,
                              GError **error)
{
    const npuprof_decoder *decoder = np_plugin_decoder(job->plugin);
    const npuprof_stream *started = NULL;
    for (const npuprof_stream *stream = decoder->streams;
         stream < decoder->streams + decoder->stream_count; stream++) {
        void *bytes;
        if (stream->role != role ||
            !g_hash_table_lookup_extended(job->produced, GSIZE_TO_POINTER(stream->channel), NULL,
                                          &bytes))
            continue;
        if (bytes)
            return TRUE;
        started = stream;
    }
    if (!started)
        return np_fail(error, NP_ERROR_INVALID, "no channel was started for the %s", what);
    return np_fail(error, NP_ERROR_INVALID,
                   "channel %u (%s) was started but sent no %s; compare its start block with what "
                   "the model reads",
                   started->channel, started->name, what);
}

static gboolean run_export(NpJob *job, GError **error)
{
    const char *const argv[] = {NPUPROF, "export", "capture", "-o", "export", NULL};
    return np_job_run(job, job->environment, argv, error);
}

/* `record` says only that a capture is incomplete, and its export says why. */
static gboolean explain_recording(NpJob *job, const GError *failure, GError **error)
{
    if (strstr(failure->message, "with status 3:") && !run_export(job, error))
        return FALSE;
    return np_fail(error, NP_ERROR_FAILED, "%s", failure->message);
}

static gboolean check_collection(NpJob *job, GError **error)
{
    g_autofree char *program = np_installed_path(TRAINING);
    const char *const argv[] = {NPUPROF,
                                "record",
                                "--sim",
                                job->soc,
                                "--no-summary",
                                "-o",
                                "capture",
                                "--task-time=l1",
                                "--ai-core=on",
                                "--aic-mode=task-based",
                                "--",
                                program,
                                TRAINING_OPTIONS,
                                NULL};
    g_autoptr(GError) failure = NULL;
    np_job_run(job, job->environment, argv, &failure);
    /* An empty channel is the cause of most failures, and says more than they do. */
    if (job->kernels->len &&
        (!check_channel(job, NPUPROF_STREAM_TASK_LOG, "task times", error) ||
         (has_counters(job) && !check_channel(job, NPUPROF_STREAM_COUNTERS, "counters", error))))
        return FALSE;
    if (failure)
        return explain_recording(job, failure, error);
    g_autofree char *capture = np_job_find_file(job, "capture/PROF_*", error);
    return capture && np_check_capture(job, capture, error);
}

/* A table that would be empty is not written, so a query that cannot be prepared has no rows. */
static sqlite3_stmt *prepare(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    return statement;
}

static GArray *read_operators(sqlite3 *database)
{
    GArray *operators = np_job_kernels_new();
    g_autoptr(sqlite3_stmt) rows =
        prepare(database, "SELECT value, endNs - startNs, globalTaskId FROM TASK "
                          "JOIN COMPUTE_TASK_INFO USING (globalTaskId) JOIN STRING_IDS ON id = "
                          "opType ORDER BY startNs");
    g_autoptr(sqlite3_stmt) cycles = prepare(
        database,
        "SELECT sum(counter.value), sum(counter.value * (text.value NOT IN "
        "('total_cycles', 'aic_total_cycles', 'aiv_total_cycles'))) FROM TASK_PMU_INFO AS counter "
        "JOIN STRING_IDS AS text ON id = name WHERE globalTaskId = ? AND "
        "text.value LIKE '%total_cycles'");
    while (rows && sqlite3_step(rows) == SQLITE_ROW) {
        NpJobKernel kernel = {g_strdup((const char *)sqlite3_column_text(rows, 0) ?: "N/A"),
                              sqlite3_column_int64(rows, 1)};
        if (cycles && sqlite3_bind_int64(cycles, 1, sqlite3_column_int64(rows, 2)) == SQLITE_OK &&
            sqlite3_step(cycles) == SQLITE_ROW) {
            kernel.cycles = sqlite3_column_int64(cycles, 0);
            kernel.further_cycles = sqlite3_column_int64(cycles, 1);
        }
        sqlite3_reset(cycles);
        g_array_append_val(operators, kernel);
    }
    return operators;
}

static gboolean compare_cycles(const NpJob *job, const GArray *operators, GError **error)
{
    for (guint i = 0; has_counters(job) && i < operators->len; i++) {
        const NpJobKernel *ran = &g_array_index(job->kernels, NpJobKernel, i);
        const NpJobKernel *got = &g_array_index(operators, NpJobKernel, i);
        /* A model's further kind of core works in place of a simulated kind, or beside them. */
        if (got->cycles != ran->cycles && got->cycles - got->further_cycles != ran->cycles)
            return np_fail(error, NP_ERROR_INVALID,
                           "the export gives %s %" PRIu64 " cycles, but its cores counted %" PRIu64,
                           ran->name, got->cycles, ran->cycles);
    }
    return TRUE;
}

static gboolean check_steps(const NpJob *job, GError **error)
{
    g_autofree char *path = np_job_find_file(job, "export/step_trace_*.csv", NULL);
    g_autofree char *csv = NULL;
    int steps = 0;
    if (path && g_file_get_contents(path, &csv, NULL, NULL))
        for (const char *row = strchr(csv, '\n'); row && row[1]; row = strchr(row + 1, '\n'))
            steps++;
    return steps == STEPS || !np_job_stream(job, NPUPROF_STREAM_TRACK) ||
           np_fail(error, NP_ERROR_INVALID,
                   "the export has %d of the job's %d steps, which the marks in its TRACK give",
                   steps, STEPS);
}

static gboolean check_export(NpJob *job, GError **error)
{
    g_autofree char *path = run_export(job, error) && np_check_readers(job, error)
                                ? np_job_find_file(job, "export/msprof_*.db", error)
                                : NULL;
    g_autoptr(sqlite3) database = NULL;
    if (!path)
        return FALSE;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK)
        return np_fail(error, NP_ERROR_FAILED, "cannot open %s: %s", path,
                       sqlite3_errmsg(database));
    g_autoptr(GArray) operators = read_operators(database);
    return np_job_compare(job, operators, "the export", error) &&
           compare_cycles(job, operators, error) && check_steps(job, error);
}

static GStrv append_to(GStrv environment, const char *variable, const char *item)
{
    g_autofree char *list =
        g_strconcat(g_environ_getenv(environment, variable) ?: "", ":", item, NULL);
    return g_environ_setenv(environment, variable, list, TRUE);
}

static int compare_starts(const void *a, const void *b)
{
    uint64_t first = ((const NpJobKernel *)a)->start_ns,
             second = ((const NpJobKernel *)b)->start_ns;
    return (first > second) - (first < second);
}

/* The example tracer prints "START kernel DURATION ns #ID NAME" for each. */
static GArray *read_traced_kernels(const char *output)
{
    GArray *kernels = np_job_kernels_new();
    g_autoptr(GRegex) line = g_regex_new("^(\\d+) kernel +(\\d+) ns +#\\d+ +(.*)$",
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, output, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *start = g_match_info_fetch(match, 1);
        g_autofree char *duration = g_match_info_fetch(match, 2);
        NpJobKernel kernel = {g_match_info_fetch(match, 3), g_ascii_strtoull(duration, NULL, 10),
                              .start_ns = g_ascii_strtoull(start, NULL, 10)};
        g_array_append_val(kernels, kernel);
    }
    g_array_sort(kernels, compare_starts);
    return kernels;
}

static gboolean check_mspti(NpJob *job, GError **error)
{
    /* The library goes by its bare name, since the loader splits LD_PRELOAD at spaces. */
    g_autofree char *examples = np_installed_path("lib/npuprof/examples");
    job->simulated = append_to(append_to(job->simulated, "LD_LIBRARY_PATH", examples), "LD_PRELOAD",
                               "tracer.so");
    if (!np_job_run(job, job->simulated, (const char *[]){TRAINING, TRAINING_OPTIONS, NULL}, error))
        return FALSE;
    if (!check_channel(job, NPUPROF_STREAM_TASK_LOG, "task times", error)) {
        g_prefix_error(error, "with task_time l0 and no counters, as MSPTI asks, ");
        return FALSE;
    }
    g_autoptr(GArray) kernels = read_traced_kernels(job->messages);
    return np_job_compare(job, kernels, "MSPTI", error);
}

/* The first row's cell of a column, in a CSV file without quotes. NaN if there is none. */
static double read_cell(const char *csv, const char *heading)
{
    g_auto(GStrv) lines = g_strsplit(csv, "\n", 3);
    if (g_strv_length(lines) < 2)
        return NAN;
    g_auto(GStrv) headings = g_strsplit(lines[0], ",", -1);
    g_auto(GStrv) cells = g_strsplit(lines[1], ",", -1);
    for (size_t i = 0; headings[i] && cells[i]; i++)
        if (g_str_equal(headings[i], heading) && g_ascii_isdigit(*cells[i]))
            return g_ascii_strtod(cells[i], NULL);
    return NAN;
}

static gboolean check_op(NpJob *job, GError **error)
{
    g_autofree char *program = np_installed_path("lib/npuprof/sim/sample-kernels");
    const char *const argv[] = {NPUPROF,       "op", "--sim",         job->soc,
                                "-o",          "op", "--kernel-name", REPLAYED_KERNEL,
                                "--warm-up=0", "--", program,         NULL};
    g_autofree char *path = np_job_run(job, job->environment, argv, error)
                                ? np_job_find_file(job, "op/OPPROF_*/OpBasicInfo.csv", error)
                                : NULL;
    g_autofree char *csv = NULL;
    if (!path || !g_file_get_contents(path, &csv, NULL, error))
        return FALSE;
    double measured_ns = 1000 * read_cell(csv, "Task Duration(us)");
    for (guint i = 0; i < job->kernels->len; i++) {
        const NpJobKernel *ran = &g_array_index(job->kernels, NpJobKernel, i);
        if (g_str_equal(ran->name, REPLAYED_KERNEL) &&
            !np_job_agrees(job, measured_ns, (double)ran->duration_ns))
            return np_fail(
                error, NP_ERROR_INVALID,
                "OpBasicInfo.csv gives %s a duration of %.0f ns, but it ran for %" PRIu64,
                ran->name, measured_ns, ran->duration_ns);
    }
    g_autofree char *dump = np_job_find_file(job, "op/OPPROF_*/dump", error);
    return dump && np_check_dump(job, dump, error);
}

static const char *find_obstacle(const NpChecker *checker, const NpPlugin *plugin)
{
    g_autofree char *model = np_plugin_file(plugin, NP_MODEL_SUFFIX);
    if (checker->failures)
        return "an earlier check has failed";
    return g_file_test(model, G_FILE_TEST_EXISTS)
               ? NULL
               : "the plugin has no model for the simulator, NAME" NP_MODEL_SUFFIX;
}

void np_check_jobs(NpChecker *checker, const NpPlugin *plugin, const NpSamples *samples)
{
    static const struct {
        const char *name;
        gboolean (*run)(NpJob *job, GError **error);
        const char *shown;
    } checks[] = {
        {"collection", check_collection,
         "a simulated job is recorded with no loss, and its counters count their events"},
        {"export", check_export, "its kernels have their names, durations, cycles and steps"},
        {"mspti", check_mspti, "a live client gets each kernel, with its name and duration"},
        {"op", check_op, "a replayed kernel has its duration, and the counters of each pass"},
    };
    g_autoptr(NpJob) job = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(GError) error = NULL;
        const char *obstacle = find_obstacle(checker, plugin);
        if (!obstacle && checks[i].run == check_op && !np_plugin_descriptor(plugin)->replay)
            obstacle = "the plugin does not serve 'npuprof op'";
        if (obstacle) {
            np_check_skip(checker, checks[i].name, obstacle);
            continue;
        }
        checker->begin(checks[i].name);
        if (!samples->soc)
            np_fail(&error, NP_ERROR_INVALID, "%s needs '[job] soc', a SoC string of the model",
                    samples->path);
        else if (!job)
            job = np_job_new(checker, plugin, samples->soc, &error);
        if (job)
            checks[i].run(job, &error);
        np_check_conclude(checker, checks[i].name, error, "%s", checks[i].shown);
    }
}

/* A flag that puts the first setting of [module] when in use; NULL if no value is evident. */
static char *flag_to_enable(const NpPlugin *plugin, const char *key)
{
    g_autofree char *section = g_strconcat("setting", strchrnul(key, '.'), NULL);
    const char *type = np_plugin_value(plugin, section, "type") ?: "";
    const char *least = np_plugin_value(plugin, section, "min") ?: "0";
    g_auto(GStrv) choices = np_plugin_list(plugin, section, "choices");
    const char *value = g_str_equal(type, "switch") ? "on" : NULL;
    if (g_str_equal(type, "number"))
        value = g_str_equal(least, "0") ? "1" : least;
    for (char **choice = choices; choice && *choice && !value; choice++)
        value = g_str_equal(*choice, "off") ? NULL : *choice;
    if (!value)
        return NULL;
    g_autofree char *name = g_strdelimit(g_strdup(section + strlen("setting.")), "_", '-');
    return g_strdup_printf("--%s=%s", name, value);
}

void np_check_module_job(NpChecker *checker, const NpPlugin *plugin)
{
    g_auto(GStrv) keys = np_plugin_list(plugin, "module", "when");
    g_autofree char *flag =
        keys && *keys ? flag_to_enable(plugin, *keys) : g_strdup("--task-time=l1");
    if (!flag) {
        np_check_skip(checker, "job", "the kit knows no value for the setting in [module] when");
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) failure = NULL;
    checker->begin("job");
    g_autoptr(NpJob) job = np_job_new(checker, plugin, "", &error);
    g_autofree char *program = np_installed_path(TRAINING);
    const char *const argv[] = {NPUPROF, "record", "--sim=", "--no-summary",   "-o", "capture",
                                flag,    "--",     program,  TRAINING_OPTIONS, NULL};
    if (job && !np_job_run(job, job->environment, argv, &failure))
        explain_recording(job, failure, &error);
    else if (job && run_export(job, &error))
        np_check_readers(job, &error);
    np_check_conclude(checker, "job", error, "a simulated job is recorded and exported with %s",
                      flag);
}
