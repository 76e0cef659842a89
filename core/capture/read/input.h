/*
 * What a user can name as an input: a PROF_* folder, or a folder of a framework that a plugin's
 * manifest claims in its [input] section. Such a folder holds the framework's own files, and
 * mostly a PROF_* folder too.
 */
#pragma once

#include "capture/read/capture.h"
#include "plugin/registry.h"

/* Sorted paths of the inputs at or below `path`: empty if there is none. NULL if unreadable. */
GPtrArray *np_input_find(NpRegistry *plugins, const char *path, GError **error);

/* Like np_capture_open, for any kind of input. Read it with np_input_read, of derive/input.h. */
NpCapture *np_input_open(NpRegistry *plugins, const char *path, GError **error);

/* The files by which a plugin claims the folder, as paths from there. */
GPtrArray *np_input_claimed_files(const NpPlugin *plugin, const char *folder);

/* The path that names the input. */
static inline const char *np_input_path(const NpCapture *capture)
{
    return capture->input_folder ? capture->input_folder : capture->path;
}
