#include "cli/record.h"

#include "base/error.h"
#include "base/log.h"
#include "cli/background.h"
#include "cli/command.h"
#include "cli/flags.h"
#include "cli/launch.h"
#include "cli/pytorch.h"
#include "cli/summary.h"
#include "cli/system-mode.h"

#include <stdio.h>
#include <stdlib.h>

/* How long a program that made no capture gets for the processes that it left behind. */
#define BACKGROUND_PATIENCE_S 3

typedef struct {
    NpRecordedProgram *recording;
    char *sim_soc;
    char *application;
    char *variables;
    char *period;
    char *devices;
    gboolean no_summary;
    gboolean pytorch;
    gboolean pytorch_stacks;
} Request;

static void request_clear(Request *request)
{
    g_free(request->sim_soc);
    g_free(request->application);
    g_free(request->variables);
    g_free(request->period);
    g_free(request->devices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/*
 * The program is either the end of the command line or, as msprof also has it, one flag. In system
 * mode there is none, and the result is empty.
 */
static GStrv parse(GOptionContext *options, const Request *request, int argc, char **argv,
                   GError **error)
{
    g_autoptr(GError) fault = NULL;
    char **trailing = np_launch_parse(options, argc, argv, &fault);
    GStrv program = NULL;
    bool for_system = request->period || request->devices;
    if (for_system && (trailing || request->application))
        np_log(
            "--sys-period and --sys-devices are ignored: with a program, the --sys-* flags cover "
            "its devices, and --duration limits the time");
    else if (for_system && fault->domain != G_OPTION_ERROR)
        return g_new0(char *, 1);
    if (!request->application && trailing)
        return g_strdupv(trailing);
    if (!request->application || (fault && fault->domain == G_OPTION_ERROR))
        g_propagate_error(error, g_steal_pointer(&fault));
    else if (trailing)
        np_fail(error, NP_ERROR_USAGE, "name the program once: after --, or with --application");
    else
        program = np_launch_application(request->application, error);
    return program;
}

/* Sets the variables in our own environment, from which the program's is made. */
static gboolean set_variables(const char *list, GError **error)
{
    g_auto(GStrv) assignments = g_strsplit(list ? list : "", ";", -1);
    for (char **assignment = assignments; *assignment; assignment++) {
        g_auto(GStrv) sides = g_strsplit(g_strchug(*assignment), "=", 2);
        if (sides[0] && (!sides[1] || !g_setenv(sides[0], sides[1], TRUE)))
            return np_fail(error, NP_ERROR_USAGE, "--environment: '%s' is not NAME=VALUE",
                           *assignment);
    }
    return TRUE;
}

/* A deployed file may make programs wait for `attach`; whoever types `record` wants no wait. */
static void settle_waiting(NpSettings *settings)
{
    if (g_strcmp0(np_settings_origin(settings, "collect.dynamic"), NP_FLAG_ORIGIN) != 0)
        np_settings_set(settings, "collect.dynamic", "off", "npuprof", NULL);
    if (np_settings_flag(settings, "collect.dynamic"))
        np_log("nothing is collected until you run 'npuprof attach PID' with the program's pid");
}

static int explain_no_capture(const Request *request, const NpSettings *settings,
                              const char *program)
{
    if (request->pytorch) {
        np_log("no capture was made: no Python of %s used a device through torch_npu, or it "
               "dropped our folder from PYTHONPATH, or it ran a torch_npu.profiler of its own",
               program);
        return NP_EXIT_FAILED;
    }
    if (np_settings_flag(settings, "collect.dynamic"))
        return NP_EXIT_OK;
    if (np_settings_flag(settings, "collect.delay")) {
        np_log("no capture was made: %s ended within the delay of %s s, or had no device open "
               "after it",
               program, np_settings_text(settings, "collect.delay"));
        return NP_EXIT_OK;
    }
    if (np_settings_flag(settings, "collect.duration")) {
        np_log("no capture was made: %s opened no device within the %s s of --duration, which "
               "count from its initialisation; --delay skips a slow start",
               program, np_settings_text(settings, "collect.duration"));
        return NP_EXIT_FAILED;
    }
    np_log("no capture was made: %s never started profiling. It opened no device, or did not load "
           "our libprofapi.so; 'npuprof doctor' checks that. Without a device, use --sim",
           program);
    return NP_EXIT_FAILED;
}

static int conclude(const Request *request, const NpSettings *settings, const char *program,
                    char *const *captures)
{
    if (!*captures)
        return explain_no_capture(request, settings, program);
    if (request->recording->conclude)
        return request->recording->conclude(captures, request->recording->user);
    if (request->no_summary) {
        for (char *const *capture = captures; *capture; capture++)
            puts(*capture);
        fflush(stdout);
        return np_judge_captures(settings, captures);
    }
    return np_summarize(settings, captures, NP_FORMAT_SUMMARY);
}

static GStrv make_environment(const Request *request, const NpFlags *flags,
                              const NpSettings *settings)
{
    GStrv environment =
        np_flags_pass_config(flags, np_launch_environment(request->sim_soc, settings));
    /* Without --pytorch, the hook only says when we have turned torch_npu's profiler off. */
    environment = np_launch_hook_python(environment);
    return request->pytorch ? np_pytorch_environment(environment, settings, request->pytorch_stacks)
                            : np_launch_add_settings(environment, settings);
}

static int collect(const Request *request, const NpSettings *settings, const char *program)
{
    GStrv (*find_captures)(const NpSettings *, int) =
        request->pytorch ? np_pytorch_find_captures : np_launch_find_captures;
    g_auto(GStrv) captures = find_captures(settings, NP_STRAGGLER_PATIENCE_S);
    gboolean goes_on = np_runs_in_background(settings, *captures ? 0 : BACKGROUND_PATIENCE_S);
    if (!*captures) {
        g_strfreev(captures);
        captures = find_captures(settings, 0);
    }
    int status =
        goes_on && !*captures ? NP_EXIT_OK : conclude(request, settings, program, captures);
    if (goes_on)
        np_log("%s left processes running in the background. What they record goes to %s; run "
               "'npuprof report' on that folder when they have ended",
               program, np_settings_text(settings, "output.dir"));
    return status;
}

int np_record_run(int argc, char **argv, NpRecordedProgram *recording)
{
    g_auto(Request) request = {recording};
    const GOptionEntry entries[] = {
        {"sim", 0, 0, G_OPTION_ARG_STRING, &request.sim_soc,
         "Run on the simulator, as this chip ('npuprof plugins' lists them)", "SOC"},
        {"no-summary", 0, 0, G_OPTION_ARG_NONE, &request.no_summary,
         "Export nothing, and only print the captures' paths"},
        {"pytorch", 0, 0, G_OPTION_ARG_NONE, &request.pytorch,
         "Record PyTorch's operators too, through torch_npu's profiler"},
        {"pytorch-stacks", 0, 0, G_OPTION_ARG_NONE, &request.pytorch_stacks,
         "As --pytorch, with Python's stacks and modules, which slow the host down"},
        {"application", 0, NP_OPTION_RARE, G_OPTION_ARG_FILENAME, &request.application,
         "The program and its arguments in one word, as for msprof", "COMMAND"},
        {"environment", 0, NP_OPTION_RARE, G_OPTION_ARG_FILENAME, &request.variables,
         "Variables for the program", "NAME=VALUE;..."},
        {"sys-period", 0, NP_OPTION_RARE, G_OPTION_ARG_FILENAME, &request.period,
         "Without a program: run the samplers for this long", "SECONDS"},
        {"sys-devices", 0, NP_OPTION_RARE, G_OPTION_ARG_FILENAME, &request.devices,
         "Without a program: the devices to sample", "all|LIST"},
        {NULL},
    };
    g_autoptr(GOptionContext) options = np_command_options(&np_command_record, NULL);
    g_option_context_set_strict_posix(options, TRUE);
    g_autoptr(NpFlags) flags = np_flags_new(options, entries, argv);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) program = parse(options, &request, argc, argv, &error);
    if (!program || !set_variables(request.variables, &error))
        return np_command_fail(&np_command_record, error);
    g_autoptr(NpSettings) settings = np_flags_settings(flags, &error);
    request.pytorch |= request.pytorch_stacks;
    bool system_mode = !*program;
    if (settings && system_mode) {
        g_strfreev(program);
        program = np_system_mode_prepare(settings, request.period, request.devices, &error);
        request.pytorch = FALSE;
    }
    if (!settings || !program || (request.pytorch && !np_pytorch_check(settings, &error)) ||
        !np_launch_prepare_output(settings, &error))
        return np_command_fail(&np_command_record, error);
    settle_waiting(settings);

    g_auto(GStrv) environment = make_environment(&request, flags, settings);
    int status = np_launch_run(program, environment, &error);
    if (status < 0)
        return np_command_fail(&np_command_record, error);
    if (system_mode && status == EXIT_FAILURE)
        return NP_EXIT_FAILED; /* The sampling program has said why. */
    recording->program_status = status;
    return collect(&request, settings, program[0]);
}

static int run(int argc, char **argv)
{
    NpRecordedProgram recording = {0};
    int status = np_record_run(argc, argv, &recording);
    return recording.program_status ? recording.program_status : status;
}

const NpCommand np_command_record = {
    .name = "record",
    .arguments = "-- PROGRAM [ARGUMENT...]",
    .summary = "Profile a program, then print its summary",
    .example = "npuprof record -o prof --aic-metrics=Memory -- python3 train.py",
    .run = run,
};
