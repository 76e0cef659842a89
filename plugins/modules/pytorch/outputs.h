/* The readers of the second pass, which write ASCEND_PROFILER_OUTPUT, and what they share. */
#pragma once

#include "profile.h"

#define OUTPUT_FOLDER "ASCEND_PROFILER_OUTPUT"
#define OUTPUT_FILE(name, flags, extension)                                                        \
    {                                                                                              \
        sizeof(npuprof_file), (name), OUTPUT_FOLDER, NPUPROF_FILE_UNSTAMPED | (flags), (extension) \
    }

/* A source returns to the core after about this many records. */
#define RECORDS_AT_ONCE 4096

extern const npuprof_file csv_file; /* A CSV file that is named by its view. */
/* A CSV file that repeats one of CANN's, and is also named by its view. */
extern const npuprof_file passed_file;
extern const npuprof_file trace_file;
extern const npuprof_file main_database;
extern const npuprof_file analysis_database;

extern const npuprof_reader survey_reader;
extern const npuprof_reader operator_reader;
extern const npuprof_reader memory_reader;
extern const npuprof_reader step_time_reader;
extern const npuprof_reader passed_reader;
extern const npuprof_reader communication_reader;
extern const npuprof_reader matrix_reader;
