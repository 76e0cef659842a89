/* The exact sequence of driver starts and stops, with their bytes, for each chip and mode. */
#include "runs.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PASSES_MAX 12
#define SLOTS_MAX 10

typedef uint16_t Events[2][SLOTS_MAX];

// clang-format off
static const Events table_310p[] = {
    {{3, 73, 74, 75, 76, 77, 78, 79}}, {{174, 184, 185, 186, 4, 5, 6, 18}},
    {{19, 44, 49, 50, 61, 62, 27, 28}}, {{33, 34, 39, 40, 41, 42, 55, 56}},
    {{67, 68, 1, 84, 85, 87, 100, 101}}, {{102, 103, 9, 13, 92}},
    {{8, 10, 11, 12, 88, 89, 90, 91}},
};

#define ON_BOTH(...) {{__VA_ARGS__}, {__VA_ARGS__}}

static const Events table_910b[] = {
    {{1032, 1033, 1280, 1282, 1283, 1292}, {55, 56, 1280, 1282, 1283, 1292}},
    ON_BOTH(1284, 1286, 1287, 1288, 1290, 1291, 1293, 1294),
    {{19, 49, 50, 518, 524}, {61, 62, 67, 68}},
    {{3, 4, 5, 6, 526}, {1, 75, 76, 77, 78, 79, 174, 186}},
    {{27, 28, 33, 34, 40, 42, 84, 85}, {5, 6, 100, 101, 102, 103, 184, 185}},
    ON_BOTH(1792, 1793, 1794, 1795, 1796, 1797, 1798, 1799),
    ON_BOTH(1780, 1781, 1782, 1783, 1784, 1785, 1786, 1787),
    ON_BOTH(106, 107, 108, 109, 110, 111, 112, 113),
    {{13, 73, 74, 87, 92, 114}, {4, 84, 85, 526, 13, 87, 92, 114}},
    {{9, 10, 12, 88, 90, 91, 770, 771}, {8, 9, 12, 770, 771, 89, 90, 91}},
};

static const Events table_950[] = {
    ON_BOTH(1060, 1061, 1062, 1063, 1064, 1065, 1066, 1067, 1068, 1069),
    {{1070, 1071, 512, 513, 768, 789, 790, 1792, 1813},
     {1070, 1071, 512, 513, 1344, 1366, 1376, 1377, 1378, 1379}},
    {{52, 53, 772, 774, 776, 778, 1058, 1059}, {52, 53, 516, 518, 1058, 1059, 1391, 1393, 1394}},
    {{1795, 1797, 1799, 1801, 1804, 1806, 1815}, {1395, 1396, 1397, 1398, 1400, 1404, 1407, 1408}},
    {{10, 11, 13, 14, 15, 36}, {10, 12, 14, 15}},
    {{1, 514, 515, 808, 809, 810, 1794, 1812}, {1, 514, 515, 1281, 1282, 1283, 1284, 1466, 1467, 1468}},
};
// clang-format on

typedef struct {
    const char *soc;
    unsigned slots;
    const Events *table;
    unsigned passes;
    uint32_t l2[8];
} Chip;

static const Chip chip_310p = {CHIP_310P, 8, table_310p, 7, {0x6a, 0x78, 0x79}};
static const Chip chip_910b = {
    CHIP_910B, 8, table_910b, 10, {0xfb, 0xfc, 0xf6, 0xfd, 0x9c, 0x9d, 0x4f, 0x07}};
static const Chip chip_950 = {CHIP_950, 10, table_950, 6};

typedef struct {
    const Chip *chip;
    const char *mode;
    const Events *table; /* In place of the chip's. */
    unsigned passes;
    bool sampling, timeline, kernel_scale, mc2, hccs;
} Case;

/* The starts of one pass, as "CHANNEL TYPE PERIOD BYTES". */
typedef GPtrArray Pass;

static void put(GString *block, uint32_t value, unsigned bytes)
{
    for (unsigned byte = 0; byte < bytes; byte++)
        g_string_append_printf(block, "%02x", value >> 8 * byte & 0xff);
}

static void put_words(GString *block, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(block, words[i], 4);
}

#define PUT_WORDS(block, ...)                                                                      \
    put_words(block, (const uint32_t[]){__VA_ARGS__},                                              \
              sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static GString *add_start(Pass *pass, unsigned channel, unsigned type, unsigned period)
{
    GString *start = g_string_new(NULL);
    g_string_printf(start, "%u %u %u ", channel, type, period);
    g_ptr_array_add(pass, start);
    return start;
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

static Pass *add_pass(GPtrArray *passes)
{
    Pass *pass = g_ptr_array_new_with_free_func(free_string);
    g_ptr_array_add(passes, pass);
    return pass;
}

static void add_l2(Pass *pass, const Chip *chip)
{
    GString *block = add_start(pass, 47, 0, 0);
    put(block, 8, 4);
    put_words(block, chip->l2, 8);
}

static void add_310p_pass(Pass *pass, const Events events, bool first, bool last)
{
    GString *block = add_start(pass, 43, 0, 0);
    PUT_WORDS(block, 0, 0, 0, 0, 8);
    for (unsigned slot = 0; slot < 8; slot++)
        put(block, events[0][slot], 4);
    put(block, 0, 4);
    if (last)
        put(add_start(pass, 45, 0, 0), 0, 4);
    if (first)
        add_l2(pass, &chip_310p);
}

static void add_stars_pass(Pass *pass, const Case *test, const Events events, bool last)
{
    GString *block = add_start(pass, 53, 0, 0);
    put(block, 3, 4);
    for (unsigned side = 0; side < 2; side++) {
        PUT_WORDS(block, 5, 0, 0xffffffff, test->chip->slots);
        for (unsigned slot = 0; slot < test->chip->slots; slot++)
            put(block, events[side][slot], 2);
    }
    if (test->chip == &chip_950)
        PUT_WORDS(block, 0, 2, test->kernel_scale);
    else
        put(block, test->kernel_scale ? 0x10000 : 0, 4);
    if (!last)
        return;
    if (test->mc2)
        add_start(pass, 143, 1, 100);
    block = add_start(pass, 50, 0, 0);
    PUT_WORDS(block, 1, 1, 0, 0, 0, 0, 1, 0, 0);
    if (test->chip == &chip_950)
        PUT_WORDS(block, 0, 0);
    if (test->hccs)
        add_start(pass, 9, 1, 10);
}

static void add_instruction_pass(Pass *pass, uint32_t mode)
{
    static const uint32_t watched_of_36_cores[] = {0, 9, 17, 18, 27, 35};
    for (uint32_t lane = 0; lane < 18; lane++)
        PUT_WORDS(add_start(pass, 11 + lane, 0, 0), 32, mode, lane % 3,
                  watched_of_36_cores[lane / 3]);
}

static GPtrArray *planned_passes(const Case *test)
{
    GPtrArray *passes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const Events *table = test->table ? test->table : test->chip->table;
    unsigned count = test->table ? test->passes : test->chip->passes;
    if (test->sampling)
        add_instruction_pass(add_pass(passes), 1);
    if (test->timeline)
        add_instruction_pass(add_pass(passes), 0);
    if (test->chip == &chip_910b && !g_str_equal(test->mode, "range"))
        add_l2(add_pass(passes), test->chip);
    for (unsigned i = 0; i < count; i++)
        if (test->chip == &chip_310p)
            add_310p_pass(add_pass(passes), table[i], i == 0, i == count - 1);
        else
            add_stars_pass(add_pass(passes), test, table[i], i == count - 1);
    return passes;
}

static unsigned channel_of(const Pass *pass, unsigned index)
{
    return (unsigned)strtoul(((GString *)pass->pdata[index])->str, NULL, 10);
}

/* In starting order, except that the AI CPU's channel outlasts the task log. */
static void expect_stops(const Pass *pass, unsigned started, GString *text)
{
    bool aicpu_runs = false;
    for (unsigned i = 0; i < started; i++) {
        unsigned channel = channel_of(pass, i);
        if (channel != 143)
            g_string_append_printf(text, "stop %u\n", channel);
        aicpu_runs |= channel == 143;
        if (aicpu_runs && (channel == 50 || i == started - 1)) {
            g_string_append(text, "stop 143\n");
            aicpu_runs = false;
        }
    }
}

/* `failing` counts the starts from 1; 0 is none. */
static char *expected_sequence(const Case *test, unsigned failing)
{
    g_autoptr(GPtrArray) passes = planned_passes(test);
    GString *text = g_string_new(NULL);
    bool one_run_each = g_str_equal(test->mode, "application");
    unsigned number = 0;
    if (test->mc2 && !one_run_each)
        g_string_append(text, "kernel\n");
    for (unsigned p = 0; p < passes->len; p++) {
        const Pass *pass = passes->pdata[p];
        unsigned started = 0;
        number = one_run_each ? 0 : number; /* Each process counts its own. */
        for (; started < pass->len; started++) {
            bool fails = ++number == failing;
            g_string_append_printf(text, "%s %s\n", fails ? "refused" : "start",
                                   ((GString *)pass->pdata[started])->str);
            if (fails)
                break;
        }
        if (started == pass->len)
            g_string_append(text, "kernel\n");
        expect_stops(pass, started, text);
        if (started < pass->len && (one_run_each || test->mc2))
            g_string_append(text, "kernel\n");
    }
    if (!one_run_each && !test->mc2)
        g_string_append(text, "kernel\n");
    return g_string_free(text, FALSE);
}

static unsigned field(const char *line, const char *key)
{
    return (unsigned)strtoul(strstr(line, key) + strlen(key), NULL, 10);
}

static char *logged_sequence(const char *log, const char *kernel)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    g_autofree char *named = g_strdup_printf("name=%s ", kernel);
    GString *text = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "start ")) {
            test_assert_contains(*line, " real_time=1 ");
            g_string_append_printf(text, "%s %u %u %u %s\n",
                                   strstr(*line, " result=0 ") ? "start" : "refused",
                                   field(*line, "channel="), field(*line, "type="),
                                   field(*line, "period="), strstr(*line, "data=") + 5);
        } else if (g_str_has_prefix(*line, "stop ")) {
            test_assert_contains(*line, " result=0 ");
            test_assert_contains(*line, " overwritten=0 discarded=0");
            g_string_append_printf(text, "stop %u\n", field(*line, "channel="));
        } else if (g_str_has_prefix(*line, "kernel ") && strstr(*line, named)) {
            g_string_append(text, "kernel\n");
        }
    }
    return g_string_free(text, FALSE);
}

static char *table_flag(const Case *test)
{
    if (!test->table)
        return g_strdup("");
    g_autofree char *folder = test_folder();
    g_autofree char *path = g_build_filename(folder, "passes.ini", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned pass = 0; pass < test->passes; pass++)
        for (unsigned side = 0; side < 2; side++) {
            g_string_append_printf(text, "[pass.%u]\n%s =", pass + 1, side ? "aiv" : "aic");
            for (unsigned slot = 0; slot < test->chip->slots; slot++)
                g_string_append_printf(text, " %u", test->table[pass][side][slot]);
            g_string_append_c(text, '\n');
        }
    test_write(path, text->str, -1);
    return g_strdup_printf("--pass-table='%s'", path);
}

static OpRun run_case(const Case *test, unsigned failing)
{
    g_autofree char *table = table_flag(test);
    g_autofree char *flags =
        g_strdup_printf("--replay-mode=%s --mstx=%s --kernel-name='kernel|matmul_all' "
                        "--aic-metrics=Default%s%s%s%s %s",
                        test->mode, g_str_equal(test->mode, "range") ? "on" : "off",
                        test->sampling ? ",PcSampling" : "", test->timeline ? ",PipeTimeline" : "",
                        test->kernel_scale ? ",KernelScale" : "", test->hccs ? ",HCCS" : "", table);
    /* The driver's errors have either sign. */
    g_autofree char *faults =
        failing ? g_strdup_printf("start#%u=%d", failing, failing % 2 ? -10 : 115) : NULL;
    OpRun op = op_run(test->chip->soc, flags, test->mc2 ? NULL : "named kernel", faults);

    test_assert_status(op.run, failing ? 3 : 0);
    test_assert_contains(op.run.out, test->mc2 ? "matmul_all_reduce: ok" : "results are right");
    g_autofree char *logged = logged_sequence(op.log, test->mc2 ? "matmul_all_reduce" : "kernel");
    g_autofree char *expected = expected_sequence(test, failing);
    /* PC sampling warms up by itself. */
    const unsigned warm_up = test->sampling && g_str_equal(test->mode, "kernel") ? 20 : 0;
    for (unsigned run = 0; run < warm_up; run++)
        g_assert_true(g_str_has_prefix(logged + run * strlen("kernel\n"), "kernel\n"));
    g_assert_cmpstr(logged + warm_up * strlen("kernel\n"), ==, expected);
    if (failing)
        test_assert_contains(op.run.err, " missing: ");
    return op;
}

static void check_case(const Case *test)
{
    OpRun op = run_case(test, 0);
    op_run_clear(&op);
}

static void test_default_table(const void *test)
{
    check_case(test);
}

/* Event 0 leads each pass, where the vendor would take it for the end of the list. */
static void test_last_possible_pass(const void *data)
{
    Case test = *(const Case *)data;
    Events table[PASSES_MAX] = {0};
    for (unsigned pass = 0; pass < PASSES_MAX; pass++)
        for (unsigned slot = 1; slot < test.chip->slots; slot++)
            table[pass][0][slot] = table[pass][1][slot] = (uint16_t)(16 * pass + slot);
    test.table = table;
    test.passes = PASSES_MAX;
    check_case(&test);
}

static void fail_each_start(const Case *test)
{
    g_autoptr(GPtrArray) passes = planned_passes(test);
    unsigned starts = 0;
    for (unsigned i = 0; i < passes->len; i++) {
        unsigned in_pass = ((Pass *)passes->pdata[i])->len;
        starts = g_str_equal(test->mode, "application") ? MAX(starts, in_pass) : starts + in_pass;
    }
    for (unsigned failing = 1; failing <= starts; failing++) {
        OpRun op = run_case(test, failing);
        op_run_clear(&op);
    }
}

/* A first, a middle and a last pass are all the kinds that there are. */
static void test_failure_at_each_start(const void *data)
{
    Case test = *(const Case *)data;
    test.table = test.chip->table;
    test.passes = 3;
    fail_each_start(&test);
}

static void test_kernel_scale(void)
{
    check_case(&(Case){&chip_910b, "kernel", table_910b, 1, .kernel_scale = true});
    check_case(&(Case){&chip_950, "kernel", table_950, 1, .kernel_scale = true});
}

static void test_mc2_and_hccs(const void *mode)
{
    const Case test = {&chip_910b, mode, table_910b, 2, .mc2 = true, .hccs = true};
    g_auto(OpRun) op = run_case(&test, 0);
    g_autofree char *facts_path = test_glob_one("%s/dump/op_basic_info.txt", op.folder);
    g_autofree char *facts = test_read(facts_path, NULL);
    test_assert_contains(facts, "\nIs MC2=1\n");
    /* Both halves run equally often, or one would wait for the other for good. */
    g_assert_cmpuint(op_count(op.log, "name=matmul_all_reduceMc2AicpuKernel "), ==,
                     op_count(op.log, "name=matmul_all_reduce "));
    fail_each_start(&test);
}

static void test_instruction_states(const void *mode)
{
    check_case(&(Case){&chip_950, mode, table_950, 1, .sampling = true, .timeline = true});
    check_case(&(Case){&chip_950, mode, table_950, 1, .sampling = true});
    check_case(&(Case){&chip_950, mode, table_950, 1, .timeline = true});
}

static void test_failure_at_each_instruction_start(const void *mode)
{
    fail_each_start(&(Case){&chip_950, mode, table_950, 1, .sampling = true, .timeline = true});
}

static void test_310p_refuses_ranges(void)
{
    g_auto(OpRun) op = op_run(CHIP_310P, "--replay-mode=range --mstx=on");
    test_assert_status(op.run, 2);
    test_assert_contains(op.run.err, "cannot replay a range");
    g_assert_cmpstr(op.log, ==, "");
}

static void test_start_command(void)
{
    static const char *const cases[][3] = {
        {CHIP_310P, "--aic-metrics=BasicInfo", "command type=1 switch=0x4\n"},
        {CHIP_910B, "--aic-metrics=BasicInfo", "command type=1 switch=0x100000010\n"},
        {CHIP_950, "--aic-metrics=BasicInfo", "command type=1 switch=0x100000000\n"},
        {CHIP_950, "--aic-metrics=PipeTimeline", "command type=1 switch=0x100800000\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(OpRun) op = op_run(cases[i][0], cases[i][1]);
        test_assert_status(op.run, 0);
        test_assert_contains(op.log, cases[i][2]);
        g_assert_true(strstr(op.log, cases[i][2]) < strstr(op.log, "start "));
        g_assert_cmpuint(op_count(op.log, "command type=2 "), ==, 1);
    }
}

static void add_case(const Case *test, const char *name, GTestDataFunc run)
{
    g_autofree char *path = g_strdup_printf("/passes/%s/%s/%s", test->chip->soc, test->mode, name);
    g_test_add_data_func(path, test, run);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        {&chip_310p, "kernel"},      {&chip_310p, "application"}, {&chip_910b, "kernel"},
        {&chip_910b, "application"}, {&chip_910b, "range"},       {&chip_950, "kernel"},
        {&chip_950, "application"},  {&chip_950, "range"},
    };
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        add_case(&cases[i], "default-table", test_default_table);
        add_case(&cases[i], "last-possible-pass", test_last_possible_pass);
        add_case(&cases[i], "failure-at-each-start", test_failure_at_each_start);
    }
    g_test_add_func("/passes/310p-refuses-ranges", test_310p_refuses_ranges);
    g_test_add_func("/passes/kernel-scale", test_kernel_scale);
    g_test_add_func("/passes/start-command", test_start_command);
    g_test_add_data_func("/passes/mc2/kernel", "kernel", test_mc2_and_hccs);
    g_test_add_data_func("/passes/mc2/application", "application", test_mc2_and_hccs);
    g_test_add_data_func("/passes/states/kernel", "kernel", test_instruction_states);
    g_test_add_data_func("/passes/states/application", "application", test_instruction_states);
    g_test_add_data_func("/passes/states/failures/kernel", "kernel",
                         test_failure_at_each_instruction_start);
    g_test_add_data_func("/passes/states/failures/application", "application",
                         test_failure_at_each_instruction_start);
    return g_test_run();
}
