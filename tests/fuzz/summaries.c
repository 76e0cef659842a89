/* The vendor's CSV files, from the parser to a report. NULs part op_summary, task_time and
 * step_trace. */
#include "fuzz/target.h"
#include "report/report.h"

static const char *const names[] = {"op_summary.csv", "task_time.csv", "step_trace.csv"};
static char *folder;
static NpRegistry *plugins;

void fuzz_set_up(void)
{
    folder = test_folder();
    plugins = fuzz_load_plugins();
}

void fuzz_make_seeds(GPtrArray *seeds)
{
    static const char plain[] =
        "Device_id,Task ID,Op Name,Task Type,Task Start Time(us),Task Duration(us),Input Shapes,"
        "aiv_vec_ratio,Remark\n"
        "0,1,Add,AI_VECTOR_CORE,1767225600000040.960\t,20.940,\"\"\"8,2;8\"\"\",0.4,simulated\n"
        "0,N/A,hcom_allReduce__1_0_1,COMMUNICATION,1767225600000070.100\t,9.1,N/A,N/A,simulated\n"
        "1,2,Cast,AI_CPU,1767225600000090.001\t,3,N/A,N/A,simulated\n\0"
        "Device_id,kernel_type,task_time(us),task_start(us)\n"
        "0,AI_VECTOR_CORE,20.940,1767225600000040.960\n0,MEMCPY_ASYNC,2,1767225600000065.010\n\0"
        "Device_id,Iteration ID,Iteration End(us),Iteration Time(us),Model ID\n"
        "0,1,1767225600000080.000,50.000,4294967295\n";
    static const char saved[] =
        "\xef\xbb\xbfKernels\r\nStep Id;Name;Start Time(us);Duration(us)\r\n"
        "1;\"a;\r\nb\";1,76723E+15;1.020,5\r\n;;;\r\n2;c;1,76723E+15;3\r\n";
    fuzz_add_seed(seeds, "", 0, plain, sizeof plain - 1);
    fuzz_add_seed(seeds, "", 0, saved, sizeof saved - 1);
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    for (size_t i = 0, at = 0; i < G_N_ELEMENTS(names); i++) {
        const char *text = at < size ? (const char *)input + at : "";
        size_t left = size - MIN(at, size);
        size_t length = i + 1 < G_N_ELEMENTS(names) ? strnlen(text, left) : left;
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        g_assert_true(fuzz_write(path, text, length));
        at += length + 1;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(NpReport) report =
        np_report_new((const char *const[]){folder, NULL},
                      &(NpReportOptions){plugins, .rank = NP_ALL_RANKS}, &error);
    g_assert_true((report == NULL) == (error != NULL));
    return report && report->complete;
}
