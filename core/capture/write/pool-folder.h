/* Where a pool's file goes. The job and `npuprof doctor` judge by this one rule. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define NP_POOL_NAME_PREFIX "npuprof-pool-"

/*
 * In order of preference: NPUPROF_POOL_DIR or else /dev/shm, then the folders for temporary files,
 * and last `output` unless that is NULL.
 */
GStrv np_pool_folders(const char *output);

/*
 * Whether the folder is fit for `more` pools beside those that it holds, of any user and dead or
 * alive. All of them together may take an eighth of its free space, because a job dies of SIGBUS
 * when it touches shared memory on a full tmpfs.
 */
gboolean np_pool_folder_has_room(const char *folder, unsigned more, GError **error);

/* The paths of this user's pools, alive or not, in the folders that a new job would try. */
GStrv np_pool_file_list(void);
