/* Where pools and rings go. The job and `npuprof doctor` judge by this one rule. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NP_POOL_NAME_PREFIX "npuprof-pool-"
#define NP_POOL_FILE_SIZE UINT64_C(9043968)
#define NP_RING_NAME_PREFIX "npuprof-ring-"
/* The capture inside a ring's folder. */
#define NP_RING_CAPTURE "records"

/*
 * The folders to try, in order of preference: NPUPROF_POOL_DIR or else /dev/shm, then the folders
 * for temporary files, and last `output` unless that is NULL.
 */
GStrv np_pool_folders(const char *output);

/*
 * Whether the folder is fit for `more` bytes beside its pools and rings, of any user and dead or
 * alive. All of them together may take an eighth of its free space, because a job dies of SIGBUS
 * when it touches shared memory on a full tmpfs.
 */
gboolean np_pool_folder_has_room(const char *folder, uint64_t more, GError **error);

/* The paths of this user's pools, alive or not, in the folders that a new job would try. */
GStrv np_pool_file_list(void);

/* For mkdtemp: the path of a new ring that may grow to `size` bytes. */
char *np_pool_folder_ring_template(const char *folder, uint64_t size);

/* The folders of this user's rings, alive or not. */
GStrv np_ring_list(void);
