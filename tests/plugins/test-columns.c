/* Counter formulas on round numbers, worked out by hand. */
#include "chips.h"
#include "plugin/columns.h"

#include <math.h>

/* Slot i counts 100 x (i + 1), in 2000 cycles of 30 blocks on 20 cores at 1000 MHz, in 4 us. */
static double evaluate(const char *chip, const char *group, const char *events, uint32_t blocks,
                       const char *heading)
{
    NpPlugin *plugin = chip_plugin(chip);
    events = events ? events : np_plugin_value(plugin, "events", group);
    const NpColumnSetup setup = {{group, group}, {events, events}, {20, 40}, 1000, 50};
    NpSideCounters sides[NPUPROF_MAX_SIDES] = {{.cycles = 2000, .ticks = 150, .blocks = blocks}};
    for (size_t slot = 0; slot < NPUPROF_MAX_COUNTERS; slot++)
        sides[0].values[slot] = 100 * (slot + 1);
    sides[1] = sides[0];
    sides[1].mhz = 500;

    g_autoptr(NpColumns) columns = np_columns_new(plugin, &setup);
    size_t count;
    const NpColumn *list = np_columns_list(columns, &count);
    double values[NP_MAX_COLUMNS];
    np_columns_evaluate(columns, sides, 4000, values);
    for (size_t i = 0; i < count; i++)
        if (g_strcmp0(list[i].heading, heading) == 0)
            return values[i];
    return -INFINITY;
}

#define GB_PER_S(bits) ((bits)*1e9 / 2000 / 0x1p33)

static void test_formulas(void)
{
    static const struct {
        const char *chip, *group, *heading;
        double value;
    } cases[] = {
        {"soc-910b", "PipeUtilizationExct", "aicore_time(us)", 2000 / 30.0 * 2},
        {"soc-910b", "PipeUtilization", "aiv_time(us)", 4000 / 30.0},
        {"soc-910b", "PipeUtilizationExct", "aic_mac_ratio", 0.15},
        {"soc-910b", "PipeUtilizationExct", "aic_mac_time(us)", 20},
        {"soc-910b", "PipeUtilizationExct", "aic_icache_miss_rate", 8 / 7.0},
        {"soc-910b", "PipeUtilizationExct", "cube_utilization(%)", 2.5},
        {"soc-910b", "ArithmeticUtilization", "aic_cube_fops", 8192 * 100 + 16384 * 200},
        {"soc-910b", "ArithmeticUtilization", "aiv_vector_fops", 163200},
        {"soc-310p", "ArithmeticUtilization", "vector_fops", 123200},
        {"soc-910b", "Memory", "aic_l1_write_bw(GB/s)", GB_PER_S(400 * 1024)},
        {"soc-310p", "Memory", "l1_write_bw(GB/s)", GB_PER_S(400 * 2048)},
        {"soc-910b", "MemoryL0", "aic_l0c_read_bw_cube(GB/s)", GB_PER_S(600 * 8192)},
        {"soc-910b", "MemoryAccess", "aic_GM_to_L1_datas(KB)", (100 - 400) / 4.0},
        {"soc-910b", "MemoryAccess", "aiv_read_main_memory_datas(KB)", 1500 / 8.0},
        {"soc-310p", "PipeUtilization", "memory_bound", 2.5},
        {"soc-310p", "PipeUtilization", "cube_utilization(%)", 2.5},
        {"soc-310b", "MemoryUB", "ub_read_bw_vector(GB/s)", GB_PER_S(1100 * 256)},
        {"soc-950", "PipeUtilization", "aicore_time(us)", 3000},
        {"soc-950", "Memory", "aiv_ub_read_bw(GB/s)", GB_PER_S(300 * 1024 + 400 * 256)},
        {"soc-950", "Memory", "aic_main_mem_write_bw(GB/s)", GB_PER_S(200 * 64)},
        {"soc-950", "ResourceConflictRatio", "aiv_vec_resc_cflt_ratio", 4 / 3.0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s %s", cases[i].chip, cases[i].heading);
        g_assert_cmpfloat_with_epsilon(
            evaluate(cases[i].chip, cases[i].group, NULL, 30, cases[i].heading), cases[i].value,
            1e-9);
    }
}

static void test_slots_follow_the_capture(void)
{
    g_assert_cmpfloat(evaluate("soc-310p", "PipeUtilization", "0xc,0x8", 1, "vec_ratio"), ==, 0.1);
    g_assert_cmpfloat(evaluate("soc-950", "Memory", "0x401,0x400", 1, "aic_main_mem_read_bw(GB/s)"),
                      ==, GB_PER_S(200 * 64));
    g_assert_cmpfloat(evaluate("soc-910b", "Custom:0x8,26", "0x8,0x1a", 1, "aiv_r1a"), ==, 200);
}

static void test_unknown_is_not_zero(void)
{
    g_assert_true(isnan(evaluate("soc-310p", "PipeUtilization", "0xc,0x8", 1, "mac_ratio")));
    g_assert_true(isnan(evaluate("soc-310p", "PipeUtilization", "0xc,0x8", 1, "memory_bound")));
    g_assert_true(isnan(evaluate("soc-910b", "PipeUtilization", NULL, 0, "aiv_vec_time(us)")));
    g_assert_cmpfloat(evaluate("soc-910b", "PipeUtilization", NULL, 0, "aiv_vec_ratio"), ==, 0.05);
    g_assert_true(isnan(evaluate("soc-310b", "Memory", NULL, 1, "ub_read_bw(GB/s)")));
    g_assert_true(isinf(evaluate("soc-910b", "PipeUtilization", NULL, 1, "aic_vec_ratio")));
}

static void test_event_lists(void)
{
    static const char *const wrong[] = {"0x", "1x", "1.5", "-1", "65536", "1,2,3,4", "x"};
    uint32_t events[3];
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_cmpint(npuprof_parse_events(wrong[i], events, 3), ==, -1);
    g_assert_cmpint(npuprof_parse_events(" ", events, 3), ==, 0);
    g_assert_cmpint(npuprof_parse_events("1 2\t3,", events, 3), ==, 3);
    g_assert_cmpint(npuprof_parse_events("010, 0XfF ,0;rest", events, 3), ==, 3);
    g_assert_true(events[0] == 10 && events[1] == 255 && events[2] == 0);
    g_assert_null(np_columns_new(chip_plugin("soc-910b"), &(NpColumnSetup){.events = {"junk"}}));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/columns/formulas", test_formulas);
    g_test_add_func("/columns/slots-follow-the-capture", test_slots_follow_the_capture);
    g_test_add_func("/columns/unknown-is-not-zero", test_unknown_is_not_zero);
    g_test_add_func("/columns/event-lists", test_event_lists);
    return g_test_run();
}
