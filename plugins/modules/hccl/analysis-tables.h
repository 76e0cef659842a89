/* The two tables behind the vendor's analyze/ folder. Each has its rows in the order of its file.
 */
#pragma once

#include <npuprof/reader.h>

enum {
    COMMUNICATION_TABLE,
    MATRIX_TABLE,
};

/* Both tables begin with these. They are unknown in the rows of the totals, which come last. */
enum {
    COLLECTIVE_START_NS,
    COLLECTIVE_DEVICE,
    COLLECTIVE_NAME,
    COLLECTIVE_GROUP_HASH,
    COLLECTIVE_WIDTH,
};

/* A collective has a row of times, and then each class of links has a row, and one for each size.
 */
typedef enum {
    PART_TIMES,
    PART_CLASS,
    PART_SIZE,
} CommunicationPart;

enum {
    COMMUNICATION_PART = COLLECTIVE_WIDTH,
    COMMUNICATION_ELAPSED_NS,
    COMMUNICATION_TRANSIT_NS,
    COMMUNICATION_WAIT_NS,
    COMMUNICATION_SYNCHRONIZATION_NS,
    COMMUNICATION_WAIT_RATIO,
    COMMUNICATION_SYNCHRONIZATION_RATIO,
    COMMUNICATION_TRANSPORT,
    COMMUNICATION_BYTES,
    COMMUNICATION_GB_PER_S,
    COMMUNICATION_LARGE_RATIO,
    COMMUNICATION_SIZE_BYTES,
    COMMUNICATION_SIZE_COUNT,
    COMMUNICATION_SIZE_NS,
    COMMUNICATION_IS_STORED, /* 1 if the database has a row of bandwidths for it. */
    COMMUNICATION_WIDTH,
};

/* A collective that moved nothing has one row, in which all of these are unknown. */
enum {
    MATRIX_LOCAL_RANK = COLLECTIVE_WIDTH,
    MATRIX_REMOTE_RANK,
    MATRIX_TRANSPORT,
    MATRIX_BYTES,
    MATRIX_TRANSIT_NS,
    MATRIX_GB_PER_S,
    MATRIX_WIDTH,
};

extern const npuprof_table hccl_analysis_tables[2];
extern const npuprof_view hccl_analysis_views[9];
