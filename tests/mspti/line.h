/* A subscription's reader, and the job as a model. */
#pragma once

#include "client.h"
#include "live/subscription/op-record.h"

#include <prof_acl_api.h>

/* A subscription's end of a pipe, or of a file in memory, and ours. */
typedef struct {
    int given, kept;
    aclprofSubscribeConfig *config;
} Line;

void open_line(Line *line, bool is_pipe, aclprofAicoreMetrics metrics);

/* NpOpRecord, up to the end of the file. */
GArray *read_line(Line *line);

#define OP(records, i) g_array_index(records, NpOpRecord, i)
#define BYTES(records) (records)->data, (records)->len * sizeof(NpOpRecord)

uint32_t job_load(void);
/* Runs it, and waits. */
void job_execute(uint32_t model, unsigned times, aclrtStream stream);
