/* host/npuprof_unfinished: it names the capture's pool, and goes when the capture is finished. */
#pragma once

#include "base/fd.h"

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t token;
    char *host;
    char *pool;      /* "" where the pool was private memory. */
    gboolean locked; /* Another process is writing the capture, maybe on another machine. */
    /* Another machine was writing it in the last two minutes. Its lock may not reach this one. */
    gboolean renewed_elsewhere;
} NpUnfinishedMark;

/* Returns a descriptor that holds the writer's lock, or none. A forked child does not inherit it.
 */
NpFd np_unfinished_mark_create(const char *capture, uint64_t token, const char *pool,
                               GError **error);

/* The writer calls this every few seconds, to show other machines that it still runs. */
void np_unfinished_mark_renew(const NpFd *mark);

/* NULL with no error when there is none. */
NpUnfinishedMark *np_unfinished_mark_read(const char *capture, GError **error);

gboolean np_unfinished_mark_remove(const char *capture, GError **error);

void np_unfinished_mark_free(NpUnfinishedMark *mark);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpUnfinishedMark, np_unfinished_mark_free)
