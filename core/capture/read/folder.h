/* The steps of opening a capture. Private to this folder. */
#pragma once

#include <stdbool.h>

#include "base/file.h"
#include "capture/read/contents.h"

/* The names in a folder, with numbers in numeric order. NULL, with errno, on failure. */
GPtrArray *np_list_folder(const char *path);

/* Compares two paths, for g_ptr_array_sort. */
int np_compare_paths(const void *a, const void *b);

/* Whether the name is `host` or `device_<d>`. */
bool np_folder_parse_name(const char *name, int *device);

/* Whether the folder has a host or device folder of a capture, in whatever case. */
bool np_is_capture(const char *path);

/*
 * As np_capture_find, but a folder that `claim` accepts is found in place of the capture in it,
 * whose path `claim` gives if there is one.
 */
typedef bool NpClaim(const char *folder, char **capture, void *user);
GPtrArray *np_capture_find_with_claims(const char *path, NpClaim *claim, void *user,
                                       GError **error);

/* Makes a capture without streams, metadata or a date. */
NpCapture *np_capture_new_empty(const char *path);
const NpFolder *np_capture_add_empty_device(NpCapture *capture, int device);

/* The path of a metadata file that has the device's id at its end. */
char *np_folder_file(const char *capture, const char *folder, int device, const char *file);

/* The largest metadata file or .done file that is read. */
#define NP_METADATA_SIZE_MAX ((size_t)4 << 20)

/* Lists the streams, and what their slices' numbers and sizes show to be missing. */
void np_folder_list_streams(NpFolder *folder);

/*
 * The stream whose files are named `stem` before ".slice_N"; made if there is none.
 * NULL, with a problem, at the limit of streams.
 */
NpStream *np_folder_add_stream(NpFolder *folder, const char *stem);
void np_stream_free(void *stream);

/* Names the files and folders that were renamed or repeated, and so are not read. */
void np_capture_check_strays(NpCapture *capture);

/* Fills the folders' metadata and clocks, and the capture's own fields. */
gboolean np_capture_read_metadata(NpCapture *capture, GError **error);

/* Adds what our own collector knows: its counts, and the records of a job that died. */
void np_capture_read_collector(NpCapture *capture);

/* A sentence about the slices from `first` up to `end`. The caller frees it. */
char *np_describe_missing_slices(const NpStream *stream, uint64_t first, uint64_t end);
