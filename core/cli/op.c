#include "cli/op.h"

#include "base/error.h"
#include "base/log.h"
#include "base/paths.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/launch.h"
#include "collect/device-task.h"
#include "driver/driver.h"
#include "export/operator/export.h"
#include "operator/folder.h"
#include "replay/ranks.h"

#include <stdio.h>
#include <unistd.h>

#define NAMES_SHOWN_MAX 50
#define SIMULATOR_REFUSAL                                                                          \
    "'msprof op simulator', which is not served: it needs CANN's model of the cores (--sim only "  \
    "imitates a driver)"

typedef struct {
    char *output, *sim, *application;
    NpOpRequest request;
    GStrv program;
    NpSettings *settings;
    NpRegistry *plugins;
    char *folder;
} Job;

static void job_clear(Job *job)
{
    g_free(job->output);
    g_free(job->sim);
    g_free(job->application);
    np_op_request_clear(&job->request);
    g_strfreev(job->program);
    g_clear_pointer(&job->settings, np_settings_free);
    g_clear_pointer(&job->plugins, np_registry_free);
    g_free(job->folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static gboolean refuse_flag(const char *flag, G_GNUC_UNUSED const char *value,
                            G_GNUC_UNUSED void *data, GError **error)
{
    static const char *const of_simulator[] = {"--soc-version", "--export", "--timeout", NULL};
    if (g_str_equal(flag, "--config"))
        return np_fail(error, NP_ERROR_USAGE,
                       "--config: a bare kernel object cannot be launched; name a program that "
                       "launches it (settings go in NPUPROF_CONFIG)");
    if (g_strv_contains(of_simulator, flag))
        return np_fail(error, NP_ERROR_USAGE, "%s belongs to " SIMULATOR_REFUSAL, flag);
    return np_fail(error, NP_ERROR_USAGE,
                   "%s belongs to the metrics that need an instrumented kernel", flag);
}

static gboolean accept_flag(G_GNUC_UNUSED const char *flag, G_GNUC_UNUSED const char *value,
                            G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    return TRUE;
}

static gboolean choose_program(Job *job, char **words, GError **error)
{
    if (g_strcmp0(*words, "simulator") == 0)
        return np_fail(error, NP_ERROR_USAGE, "this is " SIMULATOR_REFUSAL);
    words += g_strcmp0(*words, "--") == 0;
    if (!job->application == !*words)
        return np_fail(error, NP_ERROR_USAGE,
                       "name the program to run, either after -- or with --application");
    job->program =
        job->application ? np_launch_application(job->application, error) : g_strdupv(words);
    return job->program != NULL;
}

#define VENDOR_FLAG(name, handler)                                                                 \
    {                                                                                              \
        name, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_CALLBACK, handler                              \
    }

/* Lays the flags over the job's settings. */
static gboolean parse(Job *job, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &job->output,
         "Where to make the OPPROF_* folder (here)", "DIR"},
        {"sim", 0, 0, G_OPTION_ARG_FILENAME, &job->sim, "Run on the simulator, as this chip",
         "SOC"},
        {"application", 0, 0, G_OPTION_ARG_FILENAME, &job->application,
         "The program and its arguments, in place of -- APP", "COMMAND"},
        VENDOR_FLAG("dump", accept_flag), /* The dump is always kept. */
        VENDOR_FLAG("config", refuse_flag),
        VENDOR_FLAG("core-id", refuse_flag),
        VENDOR_FLAG("custom-input", refuse_flag),
        VENDOR_FLAG("instr-timeline-pipe", refuse_flag),
        VENDOR_FLAG("soc-version", refuse_flag),
        VENDOR_FLAG("export", refuse_flag),
        VENDOR_FLAG("timeout", refuse_flag),
        {0},
    };
    g_autoptr(GOptionContext) context = np_command_options(&np_command_op, entries);
    g_autoptr(NpFlags) flags = np_flags_new_for_op(context);
    g_option_context_set_strict_posix(context, TRUE);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return FALSE;
    argv[argc] = NULL;
    return np_flags_apply(flags, job->settings, error) &&
           np_op_request_read(job->settings, &job->request, error) &&
           choose_program(job, argv + 1, error);
}

/* Fails only for a chip that nothing serves: the program may reach devices that we cannot. */
static gboolean find_first_device(const Job *job, NpServedDevice *device, GError **error)
{
    g_autoptr(GError) failure = NULL;
    uint32_t ids[PROF_DEVICE_MAX];
    if (np_driver_devices(ids) > 0)
        np_device_identify(ids[0], job->settings, device, &failure);
    if (!g_error_matches(failure, NP_ERROR, NP_ERROR_UNSUPPORTED))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* Where the chip is not known yet, one that can be profiled must have the metrics. */
static gboolean check_against_any_chip(const Job *job, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    for (NpPlugin *const *plugin = np_registry_all(job->plugins); *plugin; plugin++) {
        g_autoptr(NpOperatorChip) chip =
            np_plugin_kind(*plugin) == NP_PLUGIN_SOC && np_plugin_load(*plugin, NULL)
                ? np_operator_chip_new(*plugin, "", NULL)
                : NULL;
        if (!chip)
            continue;
        g_clear_error(&refusal);
        g_auto(GStrv) metrics = np_operator_chip_choose(chip, job->request.metrics, &refusal);
        if (metrics)
            return TRUE;
    }
    return !refusal ||
           np_fail(error, NP_ERROR_USAGE, "no chip has all of these metrics: %s", refusal->message);
}

/* Makes a wrong request fail before the program runs. Each of its processes checks it again. */
static gboolean check_against_chip(const Job *job, GError **error)
{
    NpServedDevice device = {.facts.soc = job->sim};
    if (job->sim)
        device.plugin =
            np_registry_find_soc(job->plugins, job->sim, NP_NO_CHIP_ID,
                                 np_settings_text(job->settings, "soc.fallback"), error);
    else if (find_first_device(job, &device, error) && !device.plugin)
        return check_against_any_chip(job, error);
    g_autoptr(NpOperatorChip) chip =
        device.plugin ? np_operator_chip_new(device.plugin, device.facts.soc, error) : NULL;
    g_autofree NpPlan *plan = g_new(NpPlan, 1);
    return chip && np_plan_make(chip, &job->request, plan, error);
}

static gboolean prepare(Job *job, GError **error)
{
    job->plugins = np_registry_new(np_settings_text(job->settings, "plugins.path"));
    if (!check_against_chip(job, error))
        return FALSE;
    const char *configured = np_settings_text(job->settings, "output.dir");
    job->folder = np_op_folder_create(job->output ? job->output : configured, error);
    return job->folder &&
           np_settings_set(job->settings, "op.folder", job->folder, "npuprof", error);
}

static GStrv add_preload(GStrv environment)
{
    g_autofree char *library = np_installed_path("lib/npuprof/libnpuprof-op.so");
    environment = g_environ_setenv(environment, "MSTX_INJECTION_PATH", library, TRUE);
    return np_launch_preload(environment, "libpreload-npuprof-op.so");
}

static int run_once(Job *job, uint32_t run, GError **error)
{
    g_autofree char *number = g_strdup_printf("%u", run);
    np_settings_set(job->settings, "op.run", number, "npuprof", NULL);
    g_auto(GStrv) environment = np_op_settings_export(
        job->settings, add_preload(np_launch_environment(job->sim, job->settings)));
    /* PyTorch would launch from a thread of its own, outside the caller's mstx ranges. */
    environment = g_environ_setenv(environment, "TASK_QUEUE_ENABLE", "0", TRUE);
    int status = np_launch_run(job->program, environment, error);
    g_auto(GStrv) killed = np_op_folder_take_notes(job->folder, NP_NOTE_KILLED);
    return *killed ? 0 : status;
}

/* The first run has written the plan for the chip that it met. */
static uint32_t runs_needed(const char *folder)
{
    g_auto(GStrv) launches = np_op_folder_launches(folder);
    uint32_t runs = 1;
    for (char **launch = launches; *launch; launch++) {
        g_autofree char *dump = g_build_filename(*launch, NP_DUMP_FOLDER, NULL);
        g_autoptr(NpReplayRecord) record = np_replay_record_read(dump, NULL);
        runs = record ? MAX(runs, record->runs) : runs;
    }
    return MIN(runs, NP_MAX_PLANNED);
}

static int run_program(Job *job, GError **error)
{
    int status = run_once(job, 0, error);
    uint32_t runs = job->request.mode == NP_REPLAY_APPLICATION ? runs_needed(job->folder) : 1;
    for (uint32_t run = 1; status == 0 && run < runs; run++) {
        np_log("run %u of %u", run + 1, runs);
        status = run_once(job, run, error);
    }
    return status;
}

static void explain_no_match(const Job *job, char *const *names)
{
    if (!*names) {
        np_log("no kernel was profiled: %s launched none through the runtime or ACL (graphs are "
               "not seen, nor calls through dlsym on the handle of libruntime.so)",
               job->program[0]);
        return;
    }
    unsigned count = g_strv_length((char **)names);
    np_log("no kernel matched%s; the program launched:",
           job->request.mstx ? " inside the mstx ranges" : "");
    for (unsigned i = 0; i < MIN(count, NAMES_SHOWN_MAX); i++)
        np_log("  %s", names[i]);
    if (count > NAMES_SHOWN_MAX)
        np_log("  and at least %u others", count - NAMES_SHOWN_MAX);
}

static int export_dumps(const Job *job)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) results = g_string_new(NULL);
    g_autoptr(GString) problems = g_string_new(NULL);
    const NpOperatorReaderOptions options = {job->plugins,
                                             np_settings_text(job->settings, "soc.fallback")};
    if (!np_op_folder_finish(job->folder, &error) ||
        !np_export_operator_folder(job->folder, NULL, &options, results, problems, &error))
        return np_command_fail(&np_command_op, error);
    fputs(results->str, stdout);
    fflush(stdout);
    g_auto(GStrv) lines = g_strsplit(problems->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        np_log("%s", *line);
    return problems->len ? NP_EXIT_INCOMPLETE : NP_EXIT_OK;
}

static int report(const Job *job)
{
    g_auto(GStrv) names = np_op_folder_take_notes(job->folder, NP_NOTE_SEEN);
    g_auto(GStrv) failures = np_op_folder_take_notes(job->folder, NP_NOTE_FAILED);
    g_auto(GStrv) launches = np_op_folder_launches(job->folder);
    g_auto(GStrv) out_of_step = np_ranks_check(job->folder);
    for (char **sentence = out_of_step; *sentence; sentence++)
        np_log("%s", *sentence);
    for (char **failure = failures; *failure; failure++)
        np_log("%s", *failure);
    if (!*launches) {
        if (!*failures)
            explain_no_match(job, names);
        rmdir(job->folder);
        return NP_EXIT_FAILED;
    }
    int status = export_dumps(job);
    return status == NP_EXIT_OK && *failures ? NP_EXIT_INCOMPLETE : status;
}

gboolean np_op_check_arguments(int argc, char **argv, GError **error)
{
    g_auto(Job) job = {.settings = np_settings_load(NULL, NULL) ?: np_settings_new()};
    return parse(&job, argc, argv, error);
}

int np_op_run(int argc, char **argv, int *program_status)
{
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(GError) error = NULL;
    /* --help needs no sound INI files. */
    g_auto(Job) job = {.settings = np_settings_load(NULL, &unreadable) ?: np_settings_new()};
    if (!parse(&job, argc, argv, &error) || unreadable || !prepare(&job, &error))
        return np_command_fail(&np_command_op, unreadable ? unreadable : error);
    int status = run_program(&job, &error);
    if (status < 0) {
        rmdir(job.folder);
        return np_command_fail(&np_command_op, error);
    }
    *program_status = status;
    return report(&job);
}

static int run(int argc, char **argv)
{
    int program_status = 0;
    int status = np_op_run(argc, argv, &program_status);
    return program_status ? program_status : status;
}

const NpCommand np_command_op = {
    .name = "op",
    .arguments = "-- APP [ARGUMENT...]",
    .summary = "Profile single kernels by replay",
    .example = "npuprof op -o profiles --kernel-name='matmul*' -- ./app",
    .run = run,
};
