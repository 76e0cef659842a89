/* The sample jobs, recorded by the real collector: each option must have its stated effect. */
#include "base/strv.h"
#include "profile.h"

enum {
    STEPS = 5,
    LAYERS = 4,
    OPERATORS = STEPS * (LAYERS * 15 + 1)
};

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `options` go into the "profiler" object of acl.json. */
static Dump *train_with(const char *options, const char *const *environment,
                        const char *const *arguments)
{
    g_autofree char *folder = test_folder();
    g_autofree char *path = g_build_filename(folder, "acl.json", NULL);
    g_autofree char *json = g_strdup_printf(
        "{\"profiler\": {\"switch\": \"on\", \"output\": \"%s\"%s}}", folder, options);
    test_write(path, json, -1);
    g_autofree char *program = test_installed("lib/npuprof/sim/sample-train");
    g_autoptr(GPtrArray) builder = np_strv_new();
    np_strv_add(builder, program, "--acl-json", path);
    np_strv_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = np_strv_end(builder);
    g_auto(TestRun) run = test_run(environment, (const char *const *)argv);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.err, ==, "");
    return complete_profile(folder);
}
#define train(...) train_with("", NULL, LIST(__VA_ARGS__))

static unsigned count_operators(const Dump *dump, uint32_t device)
{
    g_autoptr(GPtrArray) tasks = tasks_of_device(dump, dump->reading->devices[device].id);
    unsigned count = 0;
    for (guint i = 0; i < tasks->len; i++)
        count += has_flag(tasks->pdata[i], NP_TASK_OPERATOR);
    return count;
}

static const char *last_named(const Dump *dump, const char *name)
{
    for (guint i = count_rows(dump, "tasks"); i-- > 0;)
        if (has_flag(task_of(dump, i), NP_TASK_OPERATOR) && g_str_equal(name_of(dump, i), name))
            return task_of(dump, i);
    g_error("no operator is named %s", name);
}

static double duration_of(const Dump *dump, const char *name)
{
    return (double)duration_in(last_named(dump, name));
}

static double ratio_of(const Dump *dump, const char *name, const char *part)
{
    const NpColumn *columns = dump->reading->counters;
    for (size_t i = 0; i < dump->reading->counter_count; i++)
        if (columns[i].heading && strstr(columns[i].heading, part) &&
            g_str_has_suffix(columns[i].heading, "_ratio"))
            return real_in(last_named(dump, name), columns[i].name);
    g_error("no heading holds %s", part);
}

static void test_every_chip(const void *soc)
{
    g_autofree char *setting = g_strconcat("NPUPROF_SIM_SOC=", soc, NULL);
    g_autoptr(Dump) dump =
        train_with(", \"aicpu\": \"on\", \"msproftx\": \"on\"",
                   LIST(setting, "NPUPROF_SIM_FIRST_TASK=65400"), LIST("--steps=5"));
    g_assert_nonnull(dump->capture->simulated);
    g_assert_cmpuint(count_operators(dump, 0), ==, OPERATORS);
    g_assert_cmpuint(count_rows(dump, "collectives"), ==, STEPS * LAYERS);
    g_assert_cmpuint(count_rows(dump, "steps"), ==, STEPS);
    g_assert_cmpuint(count_rows(dump, "ai_cpu_kernels"), ==, STEPS);
    g_assert_cmpuint(count_rows(dump, "marks"), ==, STEPS);
    g_assert_cmpfloat_with_epsilon(ratio_of(dump, "layer3/qkv", "scalar") +
                                       ratio_of(dump, "layer3/attention", "scalar"),
                                   0.12 + 0.22, 0.001);
}

static void test_large_job(const void *option)
{
    g_autoptr(Dump) dump = train("--tasks=20000", option);
    g_assert_cmpuint(count_rows(dump, "tasks"), >=, 20000);
    g_assert_cmpuint(count_rows(dump, "tasks"), <, 24000);
    g_assert_cmpuint(count_operators(dump, 0), ==,
                     count_rows(dump, "collectives") / (strstr(option, "graph") ? 1 : LAYERS) * 61);
    if (strstr(option, "names"))
        last_named(dump, "node_9999");
}

static void test_devices(void)
{
    g_autoptr(Dump) dump =
        train_with("", LIST("NPUPROF_SIM_DEVICES=1:4,3:7,5:2", "ASCEND_RT_VISIBLE_DEVICES=5,3"),
                   LIST("--devices=2"));
    g_assert_cmpuint(dump->reading->device_count, ==, 2);
    for (uint32_t i = 0; i < 2; i++) {
        g_assert_cmpuint(dump->reading->devices[i].id, ==, 3 + 2 * i);
        g_assert_cmpuint(count_operators(dump, i), ==, OPERATORS);
    }
}

static void test_traits(void)
{
    g_autoptr(Dump) plain = train("--steps=2");
    g_autoptr(Dump) odd = train("--steps=2", "--memory-bound", "--aicpu-fallback", "--few-blocks",
                                "--drop-clock", "--slow=Swish");
    g_assert_cmpfloat(ratio_of(plain, "layer0/qkv", "mte2"), <, 0.5);
    g_assert_cmpfloat(ratio_of(odd, "layer0/qkv", "mte2"), >, 0.9);
    g_assert_false(has_flag(last_named(plain, "layer0/heads"), NP_TASK_AI_CPU));
    g_assert_true(has_flag(last_named(odd, "layer0/heads"), NP_TASK_AI_CPU));
    g_assert_cmpuint(number_in(last_named(plain, "layer0/qkv"), "blocks"), ==, 20);
    g_assert_cmpuint(number_in(last_named(odd, "layer0/qkv"), "blocks"), ==, 2);
    g_assert_cmpuint(number_in(last_named(odd, "layer0/qkv"), "mhz"), ==, 900);
    g_assert_cmpfloat_with_epsilon(
        duration_of(odd, "layer0/qkv") / duration_of(plain, "layer0/qkv"), 2, 0.1);
    g_assert_cmpfloat_with_epsilon(
        duration_of(odd, "layer0/activation") / duration_of(plain, "layer0/activation"), 3, 0.15);
}

static void test_launch_bound(void)
{
    g_autoptr(Dump) dump = train("--launch-rate=100000");
    int64_t busy = 0;
    for (uint32_t i = 0; i < count_rows(dump, "tasks"); i++)
        if (has_flag(task_of(dump, i), NP_TASK_OPERATOR))
            busy += duration_in(task_of(dump, i));
    int64_t span = number_in(task_of(dump, count_rows(dump, "tasks") - 1), "end_ns") -
                   number_in(task_of(dump, 0), "start_ns");
    g_assert_cmpint(busy, <, span / 5);
}

static int64_t last_wait(const char *rank)
{
    g_autoptr(Dump) dump = train_with("", LIST(rank), LIST("--straggler=5", "--steps=1"));
    return number_in(row_of(dump, "collectives", LAYERS - 1), "wait_ns");
}

static void test_straggler(void)
{
    g_assert_cmpint(last_wait("RANK_ID=5"), <, 3000);
    g_assert_cmpint(last_wait("RANK_ID=4"), >, 800000);
}

static void test_failures(void)
{
    g_autofree char *program = test_installed("lib/npuprof/sim/sample-train");
    g_auto(TestRun) usage = test_run(NULL, LIST(program, "--streams=0"));
    test_assert_status(usage, 2);
    g_auto(TestRun) unknown = test_run(LIST("NPUPROF_SIM_SOC=Ascend1"), LIST(program));
    test_assert_status(unknown, 1);
    test_assert_contains(unknown.err, "NPUPROF_SIM_SOC=Ascend1 is not a SoC");
}

static void test_kernels(void)
{
    g_autofree char *program = test_installed("lib/npuprof/sim/sample-kernels");
    g_auto(TestRun) run = test_run(NULL, LIST(program));
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==,
                    "add_vector: ok\nmatmul_cube: ok\nattention_1_mix_aic: ok\n"
                    "increment_in_place: ok\nmatmul_all_reduce: ok\n");
}

static GStrv lines_of_table(const Dump *dump, const char *name)
{
    g_autofree char *path = test_glob_one("%s/*/%s_2*.csv", dump->capture->path, name);
    g_autofree char *text = test_read(path, NULL);
    return g_strsplit(g_strchomp(text), "\n", -1);
}

static void test_system_tables(void)
{
    g_autoptr(Dump) dump =
        train_with(", \"sys_hardware_mem_freq\": 100, \"llc_profiling\": \"write\"",
                   LIST("NPUPROF_SIM_DEVICES=2"), LIST("--devices=2", "--steps=15"));
    g_auto(TestRun) run = test_npuprof("export", dump->capture->path, "--only", "summary");
    test_assert_status(run, 0);

    g_auto(GStrv) cache = lines_of_table(dump, "llc_read_write");
    g_assert_true(g_str_has_prefix(cache[1], "0,write,Average,"));
    /* The 910B has two slices, and the vendor's analyzer reads no more. */
    g_assert_true(g_str_has_prefix(cache[4], "1,write,Average,"));
    g_assert_cmpfloat_with_epsilon(g_ascii_strtod(cache[1] + strlen("0,write,Average,"), NULL), 65,
                                   5);

    g_auto(GStrv) memory = lines_of_table(dump, "npu_mem");
    g_assert_true(memory[1][0] == '0' && memory[g_strv_length(memory) - 1][0] == '1');
    for (guint i = 2; memory[i]; i++)
        g_assert_cmpint(memory[i][0], >=, memory[i - 1][0]);
}

/* The export of a real 950 has these rows too: one before the job's tasks, and two after them. */
static void test_placeholders(void)
{
    g_autofree char *folder = test_folder();
    g_auto(TestRun) run = test_script(
        folder,
        "npuprof record -o . --sim Ascend950PR_9589 -- $PREFIX/lib/npuprof/sim/sample-kernels >&2\n"
        "grep -n PLACE_HOLDER PROF_*/*/task_time_*.csv | cut -d , -f 1-5");
    test_assert_status(run, 0);
    g_assert_cmpstr(run.out, ==,
                    "2:0,N/A,PLACE_HOLDER_SQE,65535,0\n9:0,N/A,PLACE_HOLDER_SQE,65535,7\n10:0,N/"
                    "A,PLACE_HOLDER_SQE,65535,8\n");
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/sim/train/310p", "Ascend310P3", test_every_chip);
    g_test_add_data_func("/sim/train/310b", "Ascend310B4", test_every_chip);
    g_test_add_data_func("/sim/train/910b", "Ascend910B3", test_every_chip);
    g_test_add_data_func("/sim/train/910-93", "Ascend910_9391", test_every_chip);
    g_test_add_data_func("/sim/train/950", "Ascend950PR_9589", test_every_chip);
    g_test_add_data_func("/sim/train/many-streams", "--streams=50", test_large_job);
    g_test_add_data_func("/sim/train/many-names", "--names=10000", test_large_job);
    g_test_add_data_func("/sim/train/graph", "--graph", test_large_job);
    g_test_add_func("/sim/train/devices", test_devices);
    g_test_add_func("/sim/train/traits", test_traits);
    g_test_add_func("/sim/train/launch-bound", test_launch_bound);
    g_test_add_func("/sim/train/straggler", test_straggler);
    g_test_add_func("/sim/train/failures", test_failures);
    g_test_add_func("/sim/train/system-tables", test_system_tables);
    g_test_add_func("/sim/placeholders", test_placeholders);
    g_test_add_func("/sim/kernels", test_kernels);
    return g_test_run();
}
