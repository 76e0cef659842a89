/* An archive among a command's inputs is read as the folder that it unpacks to. */
#pragma once

#include <glib.h>

/*
 * Replaces each archive in the list by its folder, which lasts as long as the command; and likewise
 * a folder whose profiles are all in archives. From then on messages name the archive in its place
 * (base/path-alias.h). Call it before any thread starts.
 */
gboolean np_unpack_inputs(GStrv paths, GError **error);
