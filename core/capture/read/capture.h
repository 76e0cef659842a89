/* Finds PROF_* folders, and opens them for reading. Nothing is written. */
#pragma once

#include "capture/read/contents.h"

/* Sorted paths of the captures at or below `path`: empty if there is none. NULL if unreadable. */
GPtrArray *np_capture_find(const char *path, GError **error);

/* Removes each path that is a copy of another capture, with a message. The fuller one stays. */
void np_capture_drop_copies(GPtrArray *paths);

/* Fails only when nothing can be read. Whatever else is wrong goes to `completeness`. */
NpCapture *np_capture_open(const char *path, GError **error);
void np_capture_free(NpCapture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpCapture, np_capture_free)

/* One file as a stream of the host, by its path from `folder`. NULL if there is none. */
NpStream *np_capture_file_stream(NpCapture *capture, const char *folder, const char *relative);
