/*
 * Results of the MSPTI functions.
 *
 * Declarations: csrc/include/mspti_result.h in Ascend/mspti.
 */
#ifndef NPUPROF_MSPTI_RESULT_H
#define NPUPROF_MSPTI_RESULT_H

typedef enum {
    MSPTI_SUCCESS = 0,
    MSPTI_ERROR_INVALID_PARAMETER = 1,
    MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 2,
    MSPTI_ERROR_MAX_LIMIT_REACHED = 3, /* A buffer has no more records. */
    MSPTI_ERROR_DEVICE_OFFLINE = 4,
    MSPTI_ERROR_QUEUE_EMPTY = 5,
    MSPTI_ERROR_WITHOUT_LD_PRELOAD = 6, /* The runtime's calls do not pass through the library. */
    MSPTI_ERROR_INNER = 999,
    MSPTI_ERROR_FORCE_INT = 0x7fffffff
} msptiResult;

#endif
