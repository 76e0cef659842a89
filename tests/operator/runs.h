/* Runs of `npuprof op` on the simulator, and what they leave. */
#pragma once

#include "support/support.h"

#include <stdint.h>

#define CHIP_310P "Ascend310P3"
#define CHIP_910B "Ascend910B3"
#define CHIP_950 "Ascend950PR_9599"

/* A setting: the link layout in which ACL's own calls of the runtime cannot be interposed. */
#define CANN_9_2 "NPUPROF_SIM_CANN=9.2"

typedef struct {
    const char *soc;
    const char *flags;   /* Shell words. They follow --clear-l2=off and --warm-up=0. */
    const char *job;     /* A scenario of job.c and its arguments; NULL for sample-kernels. */
    const char *faults;  /* The simulator's. */
    const char *setting; /* One more NAME=value for the environment. */
} OpOptions;

typedef struct {
    TestRun run;
    char *output;
    char *folder; /* OPPROF_*, or NULL if there is none. */
    char *log;    /* The simulator's. */
} OpRun;

OpRun op_run_with(const OpOptions *options);
#define op_run(...) op_run_with(&(OpOptions){__VA_ARGS__})
void op_run_clear(OpRun *op);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpRun, op_run_clear)

/* The folders below the run's that hold a dump, joined by spaces. */
char *op_launches(const OpRun *op);

unsigned op_count(const char *text, const char *part);

#define FRAME_SIZE (8 + (2 << 20))

typedef struct {
    unsigned files, frames;
    uint64_t payload, on_disk;
    uint64_t allowed; /* 1.1 times the payload, and a block for each frame. */
} FrameUsage;

/* Reads the instruction files of a run's one launch as the vendor's parser does. */
FrameUsage op_frame_usage(const OpRun *op, const char *name, unsigned most_frames_in_file);

/* A CSV file without quoted cells. Row 0 is the first after the headings. */
typedef struct {
    GStrv headings;
    GPtrArray *rows;
} Table;

/* The one file in `folder` for this table, with or without a time in its name. */
Table *table_read(const char *folder, const char *launch, const char *name);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* NULL if there is no such column. */
const char *table_cell(const Table *table, unsigned row, const char *heading);
double table_number(const Table *table, unsigned row, const char *heading);
