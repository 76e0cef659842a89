/* The rows of a folder's summaries in the order of time, which a spreadsheet may have changed. */
#pragma once

#include "analysis/reading.h"
#include "export/summaries/file.h"

#define NP_SUMMARY_DEVICES_MAX 256

/* A line of op_summary, kernel_details or task_time. */
typedef struct {
    NpSpan span;
    npuprof_cell step;
    uint64_t offset;
    uint32_t line;
    uint16_t file;
    uint8_t device; /* Its place in NpSummaryIndex.devices. */
    bool is_operator;
} NpSummaryLine;

typedef struct {
    npuprof_cell cells[NP_STEP_WIDTH];
} NpSummaryStep;

typedef struct {
    GPtrArray *files; /* NpSummaryFile. The first is one of operators. */
    GArray *lines;    /* NpSummaryLine, sorted by start and then by device and end. */
    GArray *steps;    /* NpSummaryStep, by end. */
    GArray *devices;  /* uint32_t */
} NpSummaryIndex;

/* Reads the index, and sets the capture's times and what it lacks. Damage goes to its account. */
gboolean np_summary_index_read(NpSummaryIndex *index, NpCapture *capture, GError **error);
void np_summary_index_clear(NpSummaryIndex *index);

/* Counts a line as damaged. `column` is that of a cell that is no number, or -1. */
void np_summary_complain(NpCapture *capture, const NpSummaryFile *file, uint64_t line, int column);
