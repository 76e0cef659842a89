/* From the simulated device, through the collector, to the exports. */
#include "export/content.h"
#include "support/support.h"

#define SAMPLERS                                                                                   \
    "--sys-hardware-mem=on --sys-interconnection-profiling=on --dvpp-profiling=on "                \
    "--sys-cpu-profiling=on --sys-profiling=on --sys-pid-profiling=on "
#define TEXT(column) "(SELECT value FROM STRING_IDS WHERE id = x." #column ")"

typedef struct {
    char *folder; /* It holds the capture in job/, and its export in out/. */
    sqlite3 *database, *timeline;
} Job;

static void job_clear(Job *job)
{
    g_free(job->folder);
    sqlite3_close(job->database);
    sqlite3_close(job->timeline);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* The usual job is long enough for each sampler to take several samples. */
static Job run_job(const char *environment, const char *flags, const char *arguments)
{
    Job job = {test_folder()};
    g_autofree char *script = g_strdup_printf(
        "%s npuprof record -o job --no-summary %s -- $PREFIX/lib/npuprof/sim/sample-train %s >&2\n"
        "npuprof export job -o out",
        environment, flags, arguments ?: "--steps 40");
    g_auto(TestRun) run = test_script(job.folder, script);
    test_assert_status(run, 0);
    g_assert_null(strstr(run.out, "not decoded"));
    g_autofree char *database = test_glob_one("%s/out/msprof_*.db", job.folder);
    g_autofree char *timeline = test_glob_one("%s/out/msprof_[0-9]*.json", job.folder);
    job.database = content_of_database(database);
    job.timeline = content_of_timeline(timeline);
    content_assert_valid_timeline(job.timeline);
    return job;
}

static void assert_csv_has(const Job *job, const char *kind, const char *part)
{
    g_autofree char *path = test_glob_one("%s/out/%s_[0-9]*.csv", job->folder, kind);
    g_autofree char *text = test_read(path, NULL);
    test_assert_contains(text, part);
}

static void assert_processes(const Job *job, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *sql =
            g_strdup_printf("SELECT DISTINCT process FROM placed WHERE process = '%s'", *name);
        g_autofree char *row = g_strconcat(*name, "\n", NULL);
        assert_query(job->timeline, sql, row);
    }
}

static void test_910b_samplers(void)
{
    g_auto(Job) job = run_job(
        "", "--sim Ascend910B3 --aic-mode=sample-based --sys-io-profiling=on " SAMPLERS, NULL);
    assert_processes(&job,
                     "HCCS,PCIe,NIC,RoCE,QoS,SIO,Acc PMU,Stars Soc Info,Stars Chip Trans,DVPP,"
                     "AI Core Utilization,Device CPU Usage,Device Memory Usage");
    assert_query(job.database, "SELECT round(avg(txThroughput) / 1048576 / 100) FROM HCCS",
                 "80.0\n");
    assert_csv_has(&job, "cpu_usage", "0,aicpu,40.0,10.0,0.0,10.0,0.0,40.0,");
    assert_csv_has(&job, "process_cpu_usage", "0,3100,aicpu_scheduler,25.0,");
    assert_csv_has(&job, "ai_vector_core_utilization", "0,Core64,");
    assert_csv_has(&job, "ts_cpu_pmu_events", ",Cpu_cycles,");
    /* The vendor's analyzer reads the sampler's files, and not its packets. */
    g_autofree char *file =
        test_glob_one("%s/job/*/device_0/data/SystemCpuUsage.data.0.slice_0", job.folder);
    g_autofree char *text = test_read(file, NULL);
    g_assert_true(g_str_has_prefix(text, "TimeStamp:"));
}

static void test_page_faults(void)
{
    g_auto(Job) job = run_job("NPUPROF_SIM_API_VERSION=0x07241a",
                              "--sim Ascend910B3 --l2=on --task-time=l1", "--steps 1");
    /* The simulated kernels have one fault in each block. */
    assert_query(job.database,
                 "SELECT count(*) > 10, sum(faults != blockNum) FROM PAGE_FAULT f JOIN TASK t ON "
                 "t.startNs = f.start_ns"
                 " JOIN COMPUTE_TASK_INFO USING (globalTaskId)",
                 "1|0\n");
    assert_csv_has(&job, "page_fault", "Device Id,Stream Id,Task Id,Page Fault Num,Op Name,");
    assert_processes(&job, "Voltage Info");
}

static void test_sampler_that_cannot_start(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run =
        test_script(folder, "NPUPROF_SIM_FAULTS=sampler npuprof record -o job --sim Ascend910B3 "
                            "--sys-profiling=on -- $PREFIX/lib/npuprof/sim/sample-train --steps 1");
    test_assert_status(run, 3);
    test_assert_contains(run.err, "cannot start the sampler of its CPUs and memory");
}

static void test_910a(void)
{
    g_auto(Job) job = run_job("",
                              "--sim Ascend910A --task-time=l1 --aic-metrics=ArithmeticUtilization "
                              "--sys-io-profiling=on " SAMPLERS,
                              NULL);
    assert_processes(&job, "HBM,DDR,NIC,RoCE,HCCS,PCIe");
    assert_query(job.database,
                 "SELECT count(*), min(endNs - startNs BETWEEN 24000 AND 27000) FROM "
                 "COMPUTE_TASK_INFO x JOIN "
                 "TASK USING (globalTaskId)"
                 " WHERE " TEXT(opType) " = 'GetNext'",
                 "40|1\n");
}

static void test_950_samplers(void)
{
    g_auto(Job) job = run_job("", "--sim Ascend950PR_9589 --aic-mode=sample-based " SAMPLERS, NULL);
    assert_processes(&job, "Ub,QoS,SIO,Stars Chip Trans,AI Core Utilization");
    assert_query(job.database, "SELECT DISTINCT " TEXT(name) " FROM SIO x ORDER BY 1",
                 "D-DIE0\nU-DIE0\nU-DIE1\n");
    assert_csv_has(&job, "ai_vector_core_utilization", "0,Core36,");
}

/* As the real one does, it has no stream of clock changes. */
static void test_950_throttling(void)
{
    g_auto(Job) job = run_job("", "--sim Ascend950PR_9589", "--steps 20 --drop-clock");
    assert_query(job.database, "SELECT dieId, min(freq) FROM AICORE_FREQ GROUP BY 1",
                 "-1|825\n0|825\n1|825\n");
    g_auto(GStrv) changes = test_glob("%s/job/*/device_0/data/lpm*", job.folder);
    g_assert_null(changes[0]);
}

static void test_950_ccu(void)
{
    g_auto(Job) job = run_job("HCCL_OP_EXPANSION_MODE=CCU_MS NPUPROF_SIM_DEVICES=2",
                              "--sim Ascend950PR_9589 --task-time=l1", "--steps 3 --devices 2");
    /* Each step lies in its task, and has its request and its channels. */
    assert_query(
        job.database,
        "SELECT x.deviceId, " TEXT(
            name) ", count(*) = (SELECT count(*) / 2 FROM COMMUNICATION_OP),"
                  " min(x.startNs >= t.startNs AND x.endNs <= t.endNs),"
                  " min(json_extract(s.value, '$[12]')), min(json_extract(s.value, '$[13]'))"
                  " FROM CCU x JOIN TASK t USING (globalTaskId) JOIN STRING_IDS s ON s.id = x.args "
                  "GROUP BY 1, 2",
        "0|LoopGroup|1|1|Reduce Op Type|SUM\n0|Wait|1|1|Maximum Delay Channel|5\n"
        "1|LoopGroup|1|1|Reduce Op Type|SUM\n1|Wait|1|1|Maximum Delay Channel|5\n");

    g_auto(TestRun) zeroed = test_script(
        job.folder, "cp -r job zeroed; f=$(echo zeroed/*/device_0/data/ccu0.stat.0.slice_0)\n"
                    "head -c $(stat -c %s $f) /dev/zero >zeros; mv zeros $f\n"
                    "npuprof export zeroed --only summary 2>&1");
    test_assert_contains(zeroed.out, "ccu0.stat: every channel is zero");

    /* Damage to the host's records costs only their details. */
    g_auto(TestRun) run = test_script(
        job.folder,
        "for f in job/*/host/data/*ccu*slice_0; do printf xx | dd of=$f conv=notrunc 2>&1; done\n"
        "npuprof export job -o damaged");
    test_assert_status(run, 3);
    g_autofree char *path = test_glob_one("%s/damaged/msprof_*.db", job.folder);
    g_autoptr(sqlite3) damaged = content_of_database(path);
    g_autofree char *count = content_query(job.database, "SELECT count(*) FROM CCU");
    assert_query(damaged, "SELECT count(*) FROM CCU", count);
}

static void test_950_inside_tasks(void)
{
    g_auto(Job) job = run_job(
        "NPUPROF_SIM_FAULTS='fuse#2'",
        "--sim Ascend950PR_9589 --task-time=l1 --task-block=all --instr-profiling=on", "--steps 1");
    assert_query(job.timeline,
                 "SELECT name, thread FROM placed WHERE process = 'Fusion Task' ORDER BY 1",
                 "Fusion AICORE|AICORE\nFusion CCU|CCU Die 0\n");
    assert_query(job.database,
                 "SELECT (SELECT count(*) FROM BLOCK_DETAIL) = sum(blockNum + mixBlockNum)"
                 " FROM COMPUTE_TASK_INFO x"
                 " WHERE " TEXT(taskType) " != 'AI_CPU'",
                 "1\n");
    g_autofree char *kernels = content_query(
        job.database, "SELECT count(DISTINCT 2 * task_id + is_vector) FROM BLOCK_DETAIL");
    assert_query(
        job.timeline,
        "SELECT count(*) FROM placed WHERE thread LIKE 'AI_ Latest' AND name LIKE 'Stream %'",
        kernels);
    assert_processes(&job, "Biu Perf");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/streams/simulated/910b-samplers", test_910b_samplers);
    g_test_add_func("/streams/simulated/page-faults", test_page_faults);
    g_test_add_func("/streams/simulated/sampler-that-cannot-start", test_sampler_that_cannot_start);
    g_test_add_func("/streams/simulated/910a", test_910a);
    g_test_add_func("/streams/simulated/950-samplers", test_950_samplers);
    g_test_add_func("/streams/simulated/950-throttling", test_950_throttling);
    g_test_add_func("/streams/simulated/950-ccu", test_950_ccu);
    g_test_add_func("/streams/simulated/950-inside-tasks", test_950_inside_tasks);
    return g_test_run();
}
