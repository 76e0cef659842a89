/*
 * A table of the core is a list of X(INDEX, key, TYPE, UNIT, ROLE). These two macros turn that one
 * list into the enumeration of its columns and into their declarations.
 */
#pragma once

#include <npuprof/table.h>

#define NP_COLUMN_INDEX(index, key, type, unit, role) index,
#define NP_COLUMN_DECLARATION(index, key, type, unit, role)                                        \
    {#key, NPUPROF_TYPE_##type, NPUPROF_UNIT_##unit, NPUPROF_ROLE_##role, NULL},
