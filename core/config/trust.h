/* A plugin runs inside the user's job, so nobody else may be able to replace it. */
#pragma once

#include <glib.h>

/*
 * Fails when any user could change or replace the file at an absolute path, both as it is spelled
 * and with its links followed. A folder such as /tmp may be above the file's own, if what lies in
 * it belongs to this user or to root.
 */
gboolean np_check_trusted(const char *path, GError **error);

/*
 * Whether `path` is a regular file, and no link, that not every user may write to. If one such file
 * is trusted, so are the others in its folder, at a twentieth of the system calls.
 */
gboolean np_is_closed_file(const char *path);
