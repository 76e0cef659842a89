/* Runs a program on our libraries. */
#pragma once

#include "config/settings.h"

/*
 * Parses a command line that ends in a program: options stop at "--" or at the first other word.
 * Returns the program and its arguments, which point into `argv`; none is NP_ERROR_USAGE.
 */
char **np_launch_parse(GOptionContext *options, int argc, char **argv, GError **error);

/*
 * Our own environment, in which a program gets the compatible libraries in place of CANN's. With
 * `sim_soc`, it also finds the simulator, as that SoC; "" is its default one.
 */
GStrv np_launch_environment(const char *sim_soc);

/* Puts a path of the installed tree first in a list such as PATH. Takes `environment`. */
GStrv np_launch_prepend(GStrv environment, const char *variable, const char *installed_path);

/* Puts a file of lib/npuprof/preload first in LD_PRELOAD. Takes `environment`. */
GStrv np_launch_preload(GStrv environment, const char *library);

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

/*
 * The captures announced since then, recovered where a process was killed. Those that are still
 * being written get `patience_s` in all to finish.
 */
GStrv np_launch_find_captures(const NpSettings *settings, int patience_s);

/*
 * As np_launch_run(), with every process of the program told to profile itself by `settings`.
 * These are prepared as by np_launch_prepare_output().
 * `captures` gets the PROF_* folders that they made, recovered where a process was killed.
 */
int np_launch_record(NpSettings *settings, char *const *argv, char *const *environment,
                     GStrv *captures, GError **error);
