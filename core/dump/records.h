/* The binary files of a dump, read through the chip's decoder. Only profile.c uses this. */
#pragma once

#include "dump/profile.h"

/* The highest number among the files of counters; 0 if there is none. */
uint32_t np_operator_last_pass(const char *dump);

/* Fills the rows, the duration and the L2 counters. The chip must be known. */
void np_operator_read_records(NpOperatorProfile *profile, bool foreign);

/* Finds a row, or adds it if it is new. NULL for a side that the chip lacks, or past the limit. */
NpOperatorRow *np_operator_row(NpOperatorProfile *profile, uint32_t block, npuprof_side side,
                               uint32_t sub_block);
void np_operator_sort_rows(NpOperatorProfile *profile);
