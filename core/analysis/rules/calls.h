/* How the host's calls tie its records together, for files and live consumers alike. */
#pragma once

#include <npuprof/compat/prof_common.h>
#include <npuprof/compat/prof_records.h>
#include <stdbool.h>
#include <string.h>

/* A record belongs to the innermost call around it on its thread. At most this many calls nest. */
#define NP_MAX_CALL_DEPTH 256

/*
 * Whether a communication call launches on its collective's main stream. A collective lasts from
 * the first to the last task of such calls, or of all its calls if it has none of them.
 */
static inline bool np_is_master_call(uint32_t type, const char *type_name)
{
    return type == MSPROF_REPORT_HCCL_MASTER_TYPE ||
           (type_name && strcmp(type_name, "master") == 0);
}
