/*
 * The OPPROF_* folder. While the program runs, each launch is in device<id>/<kernel>/<n>/, and
 * hidden files carry what its processes have to tell the command.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NP_OP_FOLDER_PREFIX "OPPROF_"

/* Makes a new OPPROF_* folder in `parent`, and returns its absolute path. */
char *np_op_folder_create(const char *parent, GError **error);

/* One harmless component of a path, whatever the kernel is called. */
char *np_op_folder_name(const char *kernel);

/*
 * The dump folder of a kernel's next launch, from number `*next`, which is then advanced. The
 * program's first run makes it; a later run takes the first that no process of that run has taken.
 */
char *np_op_folder_claim(const char *folder, uint32_t device, const char *kernel, uint64_t run,
                         uint32_t *next, GError **error);

/*
 * The folders at or below `path` that hold a dump, in natural order. No link is followed. `path`
 * itself, and a folder in an OPPROF_* one, also count if only their CSV files are left.
 */
GStrv np_op_folder_launches(const char *path);

bool np_op_folder_holds_dump(const char *path);

/* The path of a launch's OpBasicInfo.csv, or NULL. */
char *np_op_folder_basic_info(const char *launch);

typedef enum {
    NP_NOTE_SEEN,   /* The name of a kernel that was not selected. */
    NP_NOTE_FAILED, /* Why a selected launch has no dump. */
    NP_NOTE_KILLED, /* The program was ended, as asked. */
    NP_NOTE_RUNS,   /* How often a rank ran a kernel that talks to other devices. */
} NpNoteKind;

void np_op_folder_note(const char *folder, NpNoteKind kind, const char *text);

/* The distinct notes of one kind, which are removed. */
GStrv np_op_folder_take_notes(const char *folder, NpNoteKind kind);

/* Drops the level of a single device, and all levels above a single launch, as the vendor does. */
gboolean np_op_folder_finish(const char *folder, GError **error);
