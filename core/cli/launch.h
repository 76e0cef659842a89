/* Runs a program on our libraries. */
#pragma once

#include "config/settings.h"

#include <signal.h>

/* A job's workers often end just after their parent. */
#define NP_STRAGGLER_PATIENCE_S 2

/* In the installed tree. torch_npu insists on this layout from `tools` on. */
#define NP_MSPROF_FOLDER "lib/npuprof/compat/tools/profiler/bin"

/* Set by `npuprof env`, to "on" or NP_PARSE_ONLY: torch_npu then parses through us. */
#define NP_PARSE_VARIABLE "NPUPROF_PARSE"
#define NP_PARSE_ONLY "only"

/*
 * Parses a command line that ends in a program: options stop at "--" or at the first other word.
 * Returns the program and its arguments, which point into `argv`; none is NP_ERROR_USAGE.
 */
char **np_launch_parse(GOptionContext *options, int argc, char **argv, GError **error);

/* Whether msprof takes this program for one that runs a script: a shell or a Python. */
gboolean np_launch_is_interpreter(const char *program);

/*
 * Splits the value of --application. As with msprof, a bare name that is no interpreter's means the
 * program in the current folder; without one there, the PATH is searched.
 */
GStrv np_launch_application(const char *command, GError **error);

/*
 * Our own environment, in which a program gets the compatible libraries in place of CANN's. With
 * `sim_soc`, it also finds the simulator, as that SoC; "" is its default one.
 */
GStrv np_launch_environment(const char *sim_soc, const NpSettings *settings);

/* Tells the simulator of the chips' models in the folders of [plugins] path. */
#define NP_MODELS_VARIABLE "NPUPROF_SIM_MODELS"
GStrv np_launch_add_models(GStrv environment, const NpSettings *settings);

/* Puts a path of the installed tree first in a list such as PATH. Takes `environment`. */
GStrv np_launch_prepend(GStrv environment, const char *variable, const char *installed_path);

/* Puts a file of lib/npuprof/preload first in LD_PRELOAD. Takes `environment`. */
GStrv np_launch_preload(GStrv environment, const char *library);

/* Makes a Python run our start-up module, which waits for torch_npu. Takes `environment`. */
GStrv np_launch_hook_python(GStrv environment);

/* Takes the compatible libraries out again, so that CANN's are used. Takes `environment`. */
GStrv np_launch_without_libraries(GStrv environment);

/* Starts a program with the signals of `mask` blocked. */
gboolean np_launch_spawn(pid_t *child, char *const *argv, char *const *environment,
                         const sigset_t *mask, GError **error);

/*
 * Runs the program to its end, passing on the signals that are sent to us. Returns its exit
 * status, or 128 + the signal that ended it; or -1, with the error, if it could not start.
 */
int np_launch_run(char *const *argv, char *const *environment, GError **error);

/*
 * Makes the output folder, and gives `settings` its absolute path and a new output.launcher_pid,
 * so that the captures made by them are announced to us alone.
 */
gboolean np_launch_prepare_output(NpSettings *settings, GError **error);

/* Recovers those whose process was killed. Those still being written get `patience_s` in all. */
void np_launch_await_captures(char *const *captures, int patience_s);

/* The captures announced since np_launch_prepare_output(), after np_launch_await_captures(). */
GStrv np_launch_find_captures(const NpSettings *settings, int patience_s);

/* Tells every process of a program to profile itself by `settings`. Takes `environment`. */
GStrv np_launch_add_settings(GStrv environment, const NpSettings *settings);

/*
 * Like np_launch_run(), with every process of the program told to profile itself by `settings`.
 * These are prepared as by np_launch_prepare_output(). `captures` gets the PROF_* folders that they
 * made, recovered where a process was killed.
 */
int np_launch_record(NpSettings *settings, char *const *argv, char *const *environment,
                     GStrv *captures, GError **error);
