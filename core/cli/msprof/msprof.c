/* The vendor's msprof command, as an adapter over ours. */
#include "cli/msprof/msprof.h"

#include "base/error.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/strv.h"
#include "capture/read/capture.h"
#include "cli/attach/attach.h"
#include "cli/command.h"
#include "cli/launch.h"
#include "cli/op.h"
#include "cli/record.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * torch_npu looks for the first CSV ten times a second, and drops most of its outputs if msprof
 * ends before it has seen one (_task_manager.py).
 */
#define EXPORT_LINGER_MS 500

/* torch_npu throws away the export of an incomplete capture unless the status is 0. */
static int vendor_status(int status)
{
    return status == NP_EXIT_OK || status == NP_EXIT_INCOMPLETE ? 0 : NP_MSPROF_FAILED;
}

/* Among a program's own statuses, only 1 fails the vendor's command (running_mode.cpp). */
static int with_program_status(int status, int program_status)
{
    if (program_status != 0)
        np_log("the program ended with status %d", program_status);
    return program_status == 1 ? NP_MSPROF_FAILED : vendor_status(status);
}

static void add_all(GPtrArray *words, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        np_strv_add(words, more->pdata[i]);
}

/* The parsers reorder an argument vector, so they get one that owns nothing. */
static char **borrow(const GPtrArray *words)
{
    char **argv = g_new0(char *, words->len + 1);
    for (guint i = 0; i < words->len; i++)
        argv[i] = words->pdata[i];
    return argv;
}

static int export(char *const *captures, const NpMsprofRequest *request)
{
    g_autoptr(GPtrArray) words = np_strv_new();
    const char *formats = request->only_database ? "db" : "summary,timeline,db";
    np_strv_add(words, "export", "--as-msprof", "--only",
                request->mode == NP_MSPROF_ANALYZE ? "analyze" : formats);
    add_all(words, request->export);
    np_strv_addv(words, (const char *const *)captures);
    g_autofree char **argv = borrow(words);
    return np_command_export.run((int)words->len, argv);
}

static gboolean find_captures(const char *folder, GPtrArray *captures, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autoptr(GPtrArray) found = np_capture_find(absolute, error);
    if (!found)
        return FALSE;
    add_all(captures, found);
    return found->len || np_fail(error, NP_ERROR_INVALID, "%s holds no PROF_* capture", folder);
}

static int analyse(const NpMsprofRequest *request)
{
    g_autoptr(GPtrArray) found = np_strv_new();
    g_autoptr(GError) error = NULL;
    if (!find_captures(request->output, found, &error)) {
        np_log("%s", error->message);
        return NP_MSPROF_FAILED;
    }
    g_auto(GStrv) captures = np_strv_end(found);
    if (request->mode == NP_MSPROF_QUERY)
        return vendor_status(np_msprof_query(captures));
    int status = vendor_status(export(captures, request));
    if (status == 0 && request->mode == NP_MSPROF_EXPORT && !isatty(STDOUT_FILENO))
        g_usleep(EXPORT_LINGER_MS * G_TIME_SPAN_MILLISECOND);
    return status;
}

static int export_and_query(char *const *captures, const void *request)
{
    int status = export(captures, request);
    if (vendor_status(status) == 0)
        status = np_msprof_query(captures);
    /* Scripts read the folders from this line of the vendor's. */
    for (; *captures; captures++)
        printf("[INFO] Process profiling data complete. Data is saved in %s\n", *captures);
    return status;
}

/* The vendor's default for --application is the folder of the program, or of its script. */
static char *default_output(const NpMsprofRequest *request)
{
    const char *work_path = g_getenv("ASCEND_WORK_PATH");
    if (request->output || !request->application || (work_path && *work_path))
        return NULL;
    g_auto(GStrv) program = np_launch_application(request->application, NULL);
    if (!program)
        return NULL;
    const char *file = program[1] && np_launch_is_interpreter(program[0]) ? program[1] : program[0];
    return g_path_get_dirname(file);
}

static void add_flags_with_output(GPtrArray *words, const NpMsprofRequest *request)
{
    g_autofree char *output = default_output(request);
    if (output)
        np_strv_add(words, "--output", output);
    add_all(words, request->collection);
}

static void add_program(GPtrArray *words, const NpMsprofRequest *request)
{
    if (request->application) {
        np_strv_add(words, "--application", request->application);
    } else if (request->trailing) {
        np_strv_add(words, "--");
        np_strv_addv(words, (const char *const *)request->trailing);
    }
}

static int record(const NpMsprofRequest *request, char *const *arguments)
{
    g_autoptr(GPtrArray) words = np_strv_new();
    np_strv_add(words, "record");
    add_flags_with_output(words, request);
    add_program(words, request);
    g_autofree char **argv = borrow(words);
    NpRecordedProgram recording = {export_and_query, request};
    int status = np_record_run((int)words->len, argv, &recording);
    if (status == NP_EXIT_USAGE)
        np_msprof_pass_on(arguments, "npuprof does not serve this command line");
    return with_program_status(status, recording.program_status);
}

/* Starts the program so that it waits for `attach` under this key. */
static gboolean start_waiting(const NpMsprofRequest *request, const char *key, pid_t *child,
                              GError **error)
{
    g_autoptr(GPtrArray) words = np_strv_new();
    g_ptr_array_add(words, np_installed_path("bin/npuprof"));
    np_strv_add(words, "record", "--dynamic=on");
    add_flags_with_output(words, request);
    add_program(words, request);
    g_auto(GStrv) argv = np_strv_end(words);
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "DYNAMIC_PROFILING_KEY_PID", key, TRUE);
    sigset_t none;
    sigemptyset(&none);
    return np_launch_spawn(child, argv, environment, &none, error);
}

static int attach(const NpMsprofRequest *request)
{
    g_autofree char *key = request->pid ? g_strdup(request->pid) : g_strdup_printf("%d", getpid());
    g_autoptr(GError) error = NULL;
    pid_t child = 0;
    signal(SIGCHLD, SIG_DFL); /* If it is ignored, the kernel discards children's statuses. */
    if (!request->pid && !start_waiting(request, key, &child, &error)) {
        np_log("%s", error->message);
        return NP_MSPROF_FAILED;
    }
    g_autoptr(GPtrArray) words = np_strv_new();
    np_strv_add(words, "attach", key);
    add_flags_with_output(words, request);
    for (guint i = words->len; i-- > 0;)
        if (g_str_has_prefix(words->pdata[i], "--environment="))
            g_ptr_array_remove_index(words, i);
    g_autofree char **argv = borrow(words);
    int status = np_attach_run_with_prompt((int)words->len, argv, "(msprof) ");
    int wait_status = 0;
    if (child)
        waitpid(child, &wait_status, 0);
    return with_program_status(status, WEXITSTATUS(wait_status));
}

/* After `npuprof env --parse-only`, collection is left to CANN. */
static gboolean may_collect(GError **error)
{
    return g_strcmp0(g_getenv(NP_PARSE_VARIABLE), NP_PARSE_ONLY) != 0 ||
           np_fail(error, NP_ERROR_UNSUPPORTED,
                   "after 'npuprof env --parse-only', collection is left to CANN");
}

static int refuse(char *const *arguments, const GError *error)
{
    np_msprof_pass_on(arguments, error->message);
    return NP_MSPROF_FAILED;
}

static int profile_operators(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char **copy = g_memdup(argv, (argc + 1) * sizeof *argv);
    if (!may_collect(&error) || !np_op_check_arguments(argc, copy, &error))
        return refuse(argv, error);
    int program_status = 0;
    int status = np_op_run(argc, argv, &program_status);
    return with_program_status(status, program_status);
}

int np_msprof_run(int argc, char **argv)
{
    char **arguments = argv + 1;
    if (!*arguments || g_str_equal(*arguments, "--help") || g_str_equal(*arguments, "-h")) {
        np_msprof_print_help();
        return *arguments ? 0 : NP_MSPROF_FAILED;
    }
    if (g_str_equal(*arguments, "op"))
        return profile_operators(argc - 1, arguments);

    g_auto(NpMsprofRequest) request = {0};
    g_autoptr(GError) error = NULL;
    if (np_msprof_parse(arguments, &request, &error) &&
        (!(request.mode & NP_MSPROF_COLLECTING) || may_collect(&error))) {
        if (request.mode == NP_MSPROF_ATTACH)
            return attach(&request);
        return request.mode & NP_MSPROF_COLLECTING ? record(&request, arguments)
                                                   : analyse(&request);
    }
    if (error->code == NP_ERROR_UNSUPPORTED)
        return refuse(arguments, error);
    np_log("%s; see 'msprof --help'", error->message);
    return NP_MSPROF_FAILED;
}
