/* What a manifest adds to a chip shows in every output, and what is wrong in it is named. */
#include "support/support.h"

/* Copies the 910B's plugin into the current folder, and has every command use the copy. */
#define OWN_PLUGIN                                                                                 \
    "mkdir -p own; cp -n \"$PREFIX\"/lib/npuprof/plugins/soc-910b.* own\n"                         \
    "printf '[plugins]\\npath = %s/own\\n' \"$PWD\" > own.ini\n"                                   \
    "export NPUPROF_CONFIG=$PWD/own.ini SIM=$PREFIX/lib/npuprof/sim\n"

#define OWN_METRIC                                                                                 \
    OWN_PLUGIN                                                                                     \
    "sed -i 's/^metric_groups = .*/&, Dma/; /^timeline/d; s/^\\[events\\]/&\\nDma = 0x21,5/' "     \
    "own/soc-910b.ini\n"                                                                           \
    "cat >> own/soc-910b.ini <<END\n"                                                              \
    "[metric.Dma]\npipe dma = cycles * 3 / 4\nDMA_bytes = 64 * e5 + e0x21\n"                       \
    "[pipes]\nmemory dma = copies tiles\nEND\n"                                                    \
    "export NPUPROF_SIM_COUNTERS=5=10,33=2\n"

static char *output_of(const char *folder, const char *script, int status)
{
    g_auto(TestRun) run = test_script(folder, script);
    test_assert_status(run, status);
    return g_strconcat(run.out, run.err, NULL);
}

static void test_own_metric_of_tasks(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *text = output_of(
        folder,
        OWN_METRIC "npuprof record -o run --sim Ascend910B3 --aic-metrics=dma --no-summary -- "
                   "$SIM/sample-train --steps 1\n"
                   "npuprof export run -o out; npuprof report run\n"
                   "head -qn1 $(find out -name 'op_summary*.csv')\n"
                   "grep -aoh aiv_DMA_bytes $(find out -name '*.db') | head -n1 | sed s/^/db:/\n"
                   "grep -oh '\"aic_dma_ratio\": *[0-9.]*' $(find out -name 'msprof_2*.json') | "
                   "sort -u | tr -d ' '\n"
                   "npuprof query run --csv 'SELECT max(aic_dma_ratio) AS most FROM operators'",
        0);
    test_assert_contains(text,
                         "aic_total_cycles,aic_dma_time(us),aic_dma_ratio,aic_DMA_bytes,aiv_");
    test_assert_contains(text, "db:aiv_DMA_bytes\n");
    test_assert_contains(text, "\"aic_dma_ratio\":0.75");
    test_assert_contains(text, "most\n0.75\n");
    test_assert_contains(text, "copies tiles on a cube core");
}

static void test_own_metric_of_operators(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *text =
        output_of(folder,
                  OWN_METRIC "npuprof op -o run --sim Ascend910B3 --aic-metrics=DMA --clear-l2=off "
                             "--kernel-name=matmul_cube -- $SIM/sample-kernels\n"
                             "head -n2 run/*/Dma.csv; grep '^aic' run/*/dump/replay.ini\n"
                             "npuprof query run --csv 'SELECT sum(aic_dma_bytes) AS n FROM dma'",
                  0);
    test_assert_contains(text, "Busiest pipe  aic_dma (copies tiles), 75.0% of the time\n");
    test_assert_contains(text, "aic_dma_time(us),aic_dma_ratio,aic_DMA_bytes,aiv_time(us)");
    test_assert_contains(text, ",60000,25.000000,0.750000,642,NA,");
    test_assert_contains(text, "aic = 5 33\nn\n2568");

    g_autofree char *without = output_of(folder, "npuprof export run -o out", 3);
    test_assert_contains(without, "Dma was collected, but ");
    test_assert_contains(without, "soc-910b.ini has no [metric.Dma]");
}

static void test_third_kind_of_core(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *text = output_of(
        folder,
        "SIM=$PREFIX/lib/npuprof/sim\n"
        "npuprof record -o run --sim Ascend910B3 --no-summary -- $SIM/sample-train --steps 1\n"
        "npuprof op -o op --sim Ascend910B3 --aic-metrics=Memory --clear-l2=off "
        "--kernel-name=add_vector -- $SIM/sample-kernels > /dev/null\n"
        "sums() { npuprof query run --csv \"SELECT sum($1_total_cycles), sum($1_total_time), "
        "sum($1_mte2_ratio) FROM operators\" | tail -n1; }\n"
        "bytes() { npuprof query op --csv \"SELECT sum($1_mte2_instructions) FROM memory\" | "
        "tail -n1; }\n"
        "sums aiv > before; bytes aiv >> before\n" OWN_PLUGIN "cp '" THREE_KINDS
        "' own/soc-910b.so; export BASE_PLUGIN=$PREFIX/lib/npuprof/plugins/soc-910b.so\n"
        "printf '[cores]\\naix = tensor\\n[soc]\\naix_cores = 40\\n' >> own/soc-910b.ini\n"
        "sed -i s/^aiv/kind3/ op/*/dump/replay.ini\n"
        "sums aix > after; bytes aix >> after; cmp before after; cat after; sums aiv\n"
        "npuprof export op -o out; head -n2 out/Memory.csv | cut -d, -f2",
        0);
    g_assert_true(g_regex_match_simple("^[1-9][0-9.]*,[1-9][0-9.]*,[0-9.]+\n[1-9]", text,
                                       G_REGEX_MULTILINE, 0));
    test_assert_contains(text, ": tensor kernel, ");
    test_assert_contains(text, "sub_block_id\ntensor0\n");
}

static void test_task_on_three_kinds(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *text = output_of(
        folder,
        "npuprof record -o run --sim Ascend910B3 --no-summary -- "
        "$PREFIX/lib/npuprof/sim/sample-train --steps 1\n"
        "list() { npuprof query run --csv \"SELECT $1_total_cycles, $1_total_time, $1_mte2_ratio "
        "FROM operators ORDER BY start_ns\" | tail -n+2; }\n"
        "list aic > cube; list aiv > vector\n" OWN_PLUGIN "cp '" THREE_KINDS
        "' own/soc-910b.so; export BASE_PLUGIN=$PREFIX/lib/npuprof/plugins/soc-910b.so\n"
        "printf '[cores]\\naix = tensor\\n[soc]\\naix_cores = 20\\n' >> own/soc-910b.ini\n"
        "export THIRD_KIND=beside\n"
        "list aic | cmp cube; list aiv | cmp vector; list aix | cmp cube\n"
        "npuprof query run --csv 'SELECT count(*) AS on_all FROM operators WHERE aic_total_time "
        "AND aiv_total_time AND aix_total_time'\n"
        "npuprof plugins --check soc-910b | grep export\n"
        "THIRD_KIND=no-blocks npuprof op --sim Ascend910B3 --aic-metrics=MemoryUB --clear-l2=off "
        "-- $SIM/sample-kernels",
        3);
    test_assert_contains(text, "on_all\n4\nok       export");
    test_assert_contains(text, "DeviceProf1.bin: it has no block_counters");
}

static void test_faults_are_named(void)
{
    static const char *const cases[][2] = {
        {"[metric.Memory]\nown = 2 * (e1 + e2", "a ')' is missing at the end"},
        {"[metric.Memory]\nown = ratio(cylces)", "the name 'cylces' is not defined"},
        {"[metric.Memory]\nown =", "own has no formula"},
        {"[metric.Memory]\nmy own = 1", "'my' is neither a prefix in [cores] nor a word"},
        {"[metric.Memory]\nown,more = 1", "a column's name is letters, digits and _"},
        {"[metric.../x]\nown = 1", "a metric's name is letters, digits and _"},
        {"[metrics.Own]\nown = 1", "[metrics.Own] is none of [metric.NAME], [terms]"},
        {"[metrics]\ntasks = own.ini", "[metrics] has the keys task, op, default"},
        {"[terms]\nratio(x) = ratio(x)", "ratio is defined by itself"},
        {"[terms]\nmin(a) = a", "'min(a)' must be a name that the language does not use"},
        {"[pipes]\nquick dma = copies", "'quick dma' must be arithmetic, scalar, memory or other"},
    };
    g_autofree char *folder = test_folder();
    g_free(output_of(folder,
                     OWN_PLUGIN "npuprof record -o run --sim Ascend910B3 --no-summary -- "
                                "$SIM/sample-train --steps 1",
                     0));
    g_autofree char *path = g_build_filename(folder, "own/soc-910b.ini", NULL);
    g_autofree char *sound = test_read(path, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *manifest = g_strconcat(cases[i][0], "\n", sound, NULL);
        g_autofree char *message = g_strconcat("/own/soc-910b.ini:2: ", cases[i][1], NULL);
        test_write(path, manifest, -1);
        g_autofree char *exported = output_of(folder, OWN_PLUGIN "npuprof export run -o out", 1);
        test_assert_contains(exported, message);
        g_autofree char *profiled =
            output_of(folder, OWN_PLUGIN "npuprof op --sim Ascend910B3 -- true", 1);
        test_assert_contains(profiled, message);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/manifests/own-metric/tasks", test_own_metric_of_tasks);
    g_test_add_func("/manifests/own-metric/operators", test_own_metric_of_operators);
    g_test_add_func("/manifests/third-kind-of-core", test_third_kind_of_core);
    g_test_add_func("/manifests/task-on-three-kinds", test_task_on_three_kinds);
    g_test_add_func("/manifests/faults-are-named", test_faults_are_named);
    return g_test_run();
}
