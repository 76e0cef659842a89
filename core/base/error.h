/* The one GError domain. A message names the object, the cause and, if known, the remedy. */
#pragma once

#include <glib.h>

#define NP_ERROR (np_error_quark())

typedef enum {
    NP_ERROR_FAILED,
    NP_ERROR_USAGE,       /* The command line is wrong. */
    NP_ERROR_INVALID,     /* A file or a value is wrong. */
    NP_ERROR_UNSUPPORTED, /* The driver, the chip or npuprof lacks what was asked for. */
} NpErrorCode;

GQuark np_error_quark(void);

/* Sets the error and returns FALSE. */
gboolean np_fail(GError **error, NpErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Like np_fail with NP_ERROR_FAILED, and it appends the text of errno. */
gboolean np_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
