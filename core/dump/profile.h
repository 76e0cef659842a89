/* One profiled launch, read from its dump: its facts, its rows of counters and what it lacks. */
#pragma once

#include "operator/dump.h"

/* One block, or one sub-block of a mixed kernel; the whole kernel on a chip with one core kind. */
typedef struct {
    uint32_t block, sub_block;
    npuprof_side side;
    uint32_t passes; /* A bit for each pass that has counted it. */
    uint64_t cycles;
    uint64_t counters[];
} NpOperatorRow;

typedef struct {
    char *heading;
    bool whole; /* Its values are counts. */
} NpOperatorColumn;

/*
 * A metric table, with a row for each of the profile's. On a chip with several kinds of core, a
 * row's names come first.
 */
typedef struct {
    char *name;
    GArray *columns;                        /* NpOperatorColumn */
    NpProgram *programs[NPUPROF_MAX_SIDES]; /* Each has a result for every column. */
    GHashTable *given; /* In place of programs: the values that a file gave for each row. */
} NpOperatorTable;

typedef struct {
    char *dump;
    NpLaunchFacts facts;
    /* For a dump of the vendor's, what it is taken to be. Without `metrics`, no event is known. */
    NpReplayRecord *record;
    const NpOperatorChip *chip; /* The reader owns it. NULL if no plugin serves the chip. */

    const char *type;  /* A kind of core, "mix" or "AiCore"; NULL if unknown. */
    float duration_us; /* NaN if unknown. */
    uint32_t rows_on[NPUPROF_MAX_SIDES];
    GPtrArray *rows; /* NpOperatorRow, by block, then side, then sub-block. */
    GHashTable *row_index;
    bool has_l2;
    uint64_t l2[NPUPROF_L2_SLOTS];

    GPtrArray *tables;         /* NpOperatorTable, for each metric that is known. */
    bool has_vendor_tables;    /* They were read from the CSV files beside the dump. */
    const char *assumed_table; /* The path of the chip's pass table that was found to fit. */

    GPtrArray *problems; /* Sentences, not yet printable. None: the dump is complete. */
} NpOperatorProfile;

/* A profile with nothing read, and no record. */
NpOperatorProfile *np_operator_profile_new(const char *dump);
void np_operator_profile_free(NpOperatorProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpOperatorProfile, np_operator_profile_free)

/* Adds an empty table to the profile. */
NpOperatorTable *np_operator_table_add(NpOperatorProfile *profile, const char *name);

void np_operator_profile_complain(NpOperatorProfile *profile, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Complains that a pass has left no `file`, unless the record has said why. */
void np_operator_profile_miss(NpOperatorProfile *profile, const npuprof_pass *pass,
                              const char *file);

/* A file of the dump, of at most `limit` bytes. NULL if absent, or after a complaint. */
GBytes *np_operator_profile_file(NpOperatorProfile *profile, const char *name, size_t limit);

/* The clock during the launch, or else the rated one. NaN if neither is known. */
double np_operator_mhz(const NpOperatorProfile *profile);

/* Whether it ran on several kinds of core. */
bool np_operator_is_mixed(const NpOperatorProfile *profile);

void np_operator_row_inputs(const NpOperatorProfile *profile, const NpOperatorRow *row,
                            double inputs[NP_ROW_INPUTS]);

/* "cube0", "vector1" and so on. The caller frees it. */
char *np_operator_row_name(const NpOperatorProfile *profile, const NpOperatorRow *row);
