/* The memory and fusion of GE's models, and the selection of one model's iterations. */
#include "export/content.h"
#include "support/support.h"

#include <npuprof/compat/prof_common.h>

#define TEXT(column) "(SELECT value FROM STRING_IDS WHERE id = x." #column ")"
#define EVENTS "aging.additional.task_memory_info"

typedef struct MsprofAdditionalInfo Record;

/* Two models, one on each device, of 15 nodes. Each runs three times. */
static char *record_models(void)
{
    char *folder = test_folder();
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) run = test_npuprof("record", "-o", folder, "--sim", "Ascend910B3",
                                       "--no-summary", "--task-memory=on", "--", job, "--graph",
                                       "--layers=1", "--steps=3", "--devices=2");
    test_assert_status(run, 0);
    return folder;
}

/* The database of an export with these flags, with the folder's CSV files left in `*output`. */
static sqlite3 *export(const char *capture, const char *flags, int status, char **output)
{
    g_free(*output);
    *output = test_folder();
    g_autofree char *script = g_strdup_printf("npuprof export . -o '%s' %s", *output, flags);
    g_auto(TestRun) run = test_script(capture, script);
    test_assert_status(run, status);
    g_autofree char *path = test_glob_one("%s/msprof_*.db", *output);
    return content_of_database(path);
}

static void assert_script(const char *folder, const char *script, const char *expected)
{
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==, expected);
}

static void test_simulated(void)
{
    g_autofree char *capture = record_models(), *output = NULL;
    g_autoptr(sqlite3) all = export(capture, "", 0, &output);
    assert_query(all,
                 "SELECT deviceId, " TEXT(type) ", " TEXT(
                     component) ", count(*), min(size), "
                                "max(totalAllocate) / size FROM NPU_OP_MEM x GROUP BY 1, 2",
                 "0|allocate|GE|45|32768|15\n0|release|GE|45|32768|14\n"
                 "1|allocate|GE|45|32768|15\n1|release|GE|45|32768|14\n");
    assert_query(all,
                 "SELECT device, " TEXT(model_name) ", count(*), count(DISTINCT model), sum(" TEXT(
                     originals) " LIKE 'layer0/%;layer0/%_cast') FROM FUSION_OP x GROUP BY 1",
                 "0|sample_network|4|1|4\n1|sample_network|4|1|4\n");
    assert_query(all,
                 "SELECT count(*), sum(bytes) = 2 * max(bytes), max(last_node) FROM STATIC_OP_MEM "
                 "GROUP BY graph",
                 "16|1|4294967295\n16|1|4294967295\n");
    assert_script(output, "grep -c ',32.0,.*,1048576.0,.*,1048576.0,NPU:' operator_memory_*",
                  "90\n");

    /* A window keeps the whole of what describes a model, though the load lies before it. */
    g_autoptr(sqlite3) part = export(capture, "--device 1 --step 3", 0, &output);
    assert_query(part, "SELECT count(model_name) FROM FUSION_OP WHERE device = 1", "4\n");
    g_autoptr(sqlite3) one = export(capture, "--device 1", 0, &output);
    assert_query(one, "SELECT deviceId, count(*) FROM NPU_OP_MEM GROUP BY 1", "1|90\n");
}

/* Threads' records reach the file in any order, and a killed job releases nothing. */
static void test_pairing(void)
{
    g_autofree char *capture = record_models(), *output = NULL;
    g_autofree char *path = test_glob_one("%s/*/host/data/" EVENTS ".slice_0", capture);
    gsize size;
    g_autofree Record *records = (Record *)test_read(path, &size);
    size_t count = size / sizeof *records;
    sqlite3_close(export(capture, "", 0, &output));
    g_autofree char *ordered = test_glob_one("%s/operator_memory_*", output);
    g_autofree char *expected = test_read(ordered, NULL);

    for (size_t i = 0; i < count / 2; i++) {
        Record swapped = records[i];
        records[i] = records[count - 1 - i];
        records[count - 1 - i] = swapped;
    }
    test_write(path, records, (gssize)size);
    sqlite3_close(export(capture, "", 0, &output));
    assert_script(output, "cat operator_memory_*", expected);

    /* Without the releases, each block is allocated three times, and none is left out. */
    for (size_t i = 0; i < count; i++) {
        struct MsprofMemoryInfo *info = (void *)records[i].data;
        info->size = MAX(info->size, 0);
    }
    test_write(path, records, (gssize)size);
    sqlite3_close(export(capture, "", 0, &output));
    assert_script(output, "grep -cP '\\t,0.0,.*,0.0,0.0,NPU:' operator_memory_*", "90\n");
}

static void test_damage_costs_one_record(void)
{
    static const struct {
        const char *stream, *query, *rows;
    } cases[] = {
        {EVENTS, "SELECT count(*) FROM NPU_OP_MEM", "179\n"},
        {"unaging.additional.static_op_mem", "SELECT count(*) FROM STATIC_OP_MEM", "31\n"},
        {"unaging.additional.fusion_op_info", "SELECT count(model_name) FROM FUSION_OP", "7\n"},
        {"unaging.additional.graph_id_map", "SELECT count(model), count(model_name) FROM FUSION_OP",
         "8|4\n"},
    };
    g_autofree char *capture = record_models(), *output = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path =
            test_glob_one("%s/*/host/data/%s.slice_0", capture, cases[i].stream);
        gsize size;
        g_autofree char *sound = test_read(path, &size);
        /* Over its magic number, and then over its time and payload. */
        for (size_t offset = 0; offset <= offsetof(Record, timeStamp);
             offset += offsetof(Record, timeStamp)) {
            g_autofree char *harmed = g_memdup(sound, size);
            memset(harmed + offset, 0x7f, sizeof(Record) - offset);
            test_write(path, harmed, (gssize)size);
            g_autoptr(sqlite3) database = export(capture, "--only db", 3, &output);
            assert_query(database, cases[i].query, cases[i].rows);
        }
        test_write(path, sound, (gssize)size);
    }
}

static void test_selection(void)
{
    g_autofree char *capture = record_models(), *output = NULL;
    g_autoptr(sqlite3) all = export(capture, "", 0, &output);
    g_autofree char *model = g_strchomp(content_query(all, "SELECT max(model) FROM FUSION_OP"));
    g_autofree char *whole = g_strdup_printf("--model %s", model);
    g_autoptr(sqlite3) iterations = export(capture, whole, 0, &output);
    assert_query(iterations, "SELECT count(DISTINCT modelId) FROM TASK", "1\n");
    assert_query(iterations, "SELECT count(*) FROM NPU_OP_MEM", "180\n");
    assert_script(output, "grep -c ,sample_network, op_summary_*", "45\n");

    g_autofree char *script = g_strdup_printf(
        "$PREFIX/lib/npuprof/compat/tools/profiler/bin/msprof --export=on --output=. "
        "--model-id=%s --iteration-id=2 > said; cd PROF_*/mindstudio_profiler_output\n"
        "cut -d, -f2,6 op_summary_* | uniq -c | xargs; head -1 op_statistic_* | cut -d, -f2",
        model);
    assert_script(capture, script, "1 Model Name,Infer ID 15 sample_network,2\nModel Name\n");

    g_auto(TestRun) absent = test_npuprof("export", capture, "-o", output, "--model", "99999");
    test_assert_status(absent, 1);
    test_assert_contains(absent.err, "no such iteration of model 99999");
}

/* The vendor's analyzer lists these four for the iteration, without the wait of the user's stream.
 */
static void test_reference_iteration(void)
{
    g_autofree char *capture = test_reference("captures/synthetic/910B-model-memory"),
                    *output = NULL;
    if (!capture)
        return;
    sqlite3_close(export(capture, "--model 1 --step 2", 0, &output));
    assert_script(output, "cut -d, -f4,5 task_time_* | xargs",
                  "stream_id,task_id 30,1 30,2 30,3 30,4\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_setenv("NPUPROF_SIM_DEVICES", "2", TRUE);
    g_test_add_func("/models/simulated", test_simulated);
    g_test_add_func("/models/pairing", test_pairing);
    g_test_add_func("/models/damage-costs-one-record", test_damage_costs_one_record);
    g_test_add_func("/models/selection", test_selection);
    g_test_add_func("/models/reference-iteration", test_reference_iteration);
    return g_test_run();
}
