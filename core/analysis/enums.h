/* The vendor's names for the numbers in host records. */
#pragma once

#include "table/names.h"

typedef enum {
    NP_ENUM_LEVEL,
    NP_ENUM_ACL_FAMILY,
    NP_ENUM_OP_TASK_TYPE,
    NP_ENUM_DATA_TYPE,
    NP_ENUM_FORMAT,
    NP_ENUM_HCCL_DATA_TYPE,
    NP_ENUM_HCCL_LINK,
    NP_ENUM_HCCL_TRANSPORT,
    NP_ENUM_HCCL_RDMA_KIND,
    NP_ENUM_MARK_EVENT,
    NP_ENUM_COPY_DIRECTION,
} NpEnum;

typedef struct {
    uint32_t value;
    const char *name;
} NpEnumEntry;

/* The name of a value; NULL if it has none, and outputs then show its number. */
const char *np_enum_name(NpEnum set, uint32_t value);

/* All entries of a set, ending with a NULL name. */
const NpEnumEntry *np_enum_entries(NpEnum set);

/* Adds the value's name to `names`, or its number if it has no name. */
NpName np_enum_add_name(NpNames *names, NpEnum set, uint32_t value);
