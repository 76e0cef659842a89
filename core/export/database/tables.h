/* The database's tables, in groups. */
#pragma once

#include "export/database/string-ids.h"

typedef struct {
    NpDatabase database;
    const NpProfile *profile;
    NpStrings *strings;
} NpTables;

void np_store_session(NpTables *tables);
void np_store_enumerations(NpTables *tables);
void np_store_calls(NpTables *tables);
void np_store_marks(NpTables *tables);
void np_store_tasks(NpTables *tables);
void np_store_counters(NpTables *tables);
void np_store_frequencies(NpTables *tables);
void np_store_overlap(NpTables *tables);
void np_store_collectives(NpTables *tables);

/* The enumerations' row for a value that the runtime did not give. */
#define NP_DB_INVALID 65535

static inline NpValue np_db_enum(uint32_t value)
{
    return np_db_integer(MIN(value, NP_DB_INVALID));
}

static inline NpValue np_db_if_known(uint32_t number)
{
    return number == NP_NONE ? np_db_null() : np_db_integer(number);
}
