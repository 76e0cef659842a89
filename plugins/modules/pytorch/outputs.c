#include "outputs.h"

const npuprof_file csv_file = OUTPUT_FILE(NULL, NPUPROF_FILE_PYTHON_CSV, NULL);
const npuprof_file passed_file =
    OUTPUT_FILE(NULL, NPUPROF_FILE_PYTHON_CSV | NPUPROF_FILE_SPELLS_UNKNOWN, NULL);
const npuprof_file trace_file =
    OUTPUT_FILE("trace_view", NPUPROF_FILE_INCLUDES_MAIN | NPUPROF_FILE_KEEPS_SKEW, NULL);
const npuprof_file main_database =
    OUTPUT_FILE("ascend_pytorch_profiler", NPUPROF_FILE_INCLUDES_MAIN | NPUPROF_FILE_BY_RANK, NULL);
const npuprof_file analysis_database = OUTPUT_FILE("analysis", 0, NULL);
