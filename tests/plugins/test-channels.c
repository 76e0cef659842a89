/*
 * The bytes that reach prof_drv_start, as the simulated driver logs them. Each block is written
 * out here by its offsets, apart from the plugins' own structs.
 */
#include "chips.h"
#include "conformance/rehearsal.h"

#include <npuprof/bytes.h>
#include <npuprof/plugin.h>

#include <stdlib.h>

enum {
    TS,
    PERIPHERAL
};

/* `fields` has words "OFFSET=A,B" for u32 in a row and "OFFSET:A,B" for u16, in C's notation. */
static char *block_hex(size_t size, const char *fields)
{
    uint8_t block[PROF_USER_DATA_MAX] = {0};
    for (char *next = (char *)fields; *next;) {
        size_t offset = strtoul(next, &next, 10);
        size_t width = *next == ':' ? 2 : 4;
        do {
            uint32_t value = strtoul(next + 1, &next, 0);
            memcpy(block + offset, &value, width);
            offset += width;
        } while (*next == ',');
    }
    GString *hex = g_string_new("");
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", block[i]);
    return g_string_free(hex, FALSE);
}

static void assert_start(const char *log, unsigned channel, unsigned type, unsigned period,
                         size_t size, const char *fields)
{
    g_autofree char *hex = block_hex(size, fields);
    g_autofree char *line = g_strdup_printf(
        "start device=0 channel=%u type=%u period=%u real_time=1 result=0 data=%s\n", channel, type,
        period, hex);
    test_assert_contains(log, line);
}

/* The AI CPU's channels are left out: they start whenever they appear. */
static void assert_order(const char *log, const char *expected)
{
    static const char *const calls[] = {"start device=0 channel=", "stop device=0 channel="};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autoptr(GString) order = g_string_new("");
        for (const char *at = log; (at = strstr(at, calls[i]));) {
            at += strlen(calls[i]);
            unsigned long channel = strtoul(at, NULL, 10);
            if (channel != 143 && channel != 144)
                g_string_append_printf(order, "%s%lu", order->len ? " " : "", channel);
        }
        g_assert_cmpstr(order->str, ==, expected);
    }
}

/* Records the sample job, and returns the driver's log. */
static char *record(const char *soc, const char *api_version, const char *flags)
{
    g_autofree char *folder = test_folder();
    g_autofree char *command = test_installed("bin/npuprof");
    g_autofree char *job = test_installed("lib/npuprof/sim/sample-train");
    g_autofree char *log = g_strconcat("NPUPROF_SIM_LOG=", folder, "/log", NULL);
    g_autofree char *api = g_strconcat("NPUPROF_SIM_API_VERSION=", api_version, NULL);
    g_autofree char *line =
        g_strdup_printf("'%s' record -o '%s' --sim %s %s -- '%s' --steps 1 --layers 1", command,
                        folder, soc, flags, job);
    g_auto(GStrv) argv = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    g_auto(TestRun) run = test_run((const char *[]){log, api, NULL}, (const char *const *)argv);
    test_assert_status(run, 0);
    return test_read(strchr(log, '=') + 1, NULL);
}

#define SYSTEM_FLAGS                                                                               \
    "--sys-hardware-mem=on --sys-interconnection-profiling=on --dvpp-profiling=on "                \
    "--sys-cpu-profiling=on --l2=on "
#define PIPES "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55"
#define TRACK "24=1,0x86000001,1"

static void assert_system_starts(const char *log)
{
    assert_start(log, 8, PERIPHERAL, 20, 8, "0=20,1");
    assert_start(log, 130, PERIPHERAL, 20, 16, "0=20");
    assert_start(log, 131, PERIPHERAL, 20, 16, "0=20 8=1");
    assert_start(log, 142, PERIPHERAL, 20, 16, "0=20");
    assert_start(log, 135, PERIPHERAL, 20, 0, "");
    assert_start(log, 141, PERIPHERAL, 20, 0, "");
}

static void test_910b(void)
{
    g_autofree char *log = record("Ascend910B3", "0x072418", "");
    assert_order(log, "132 44 50 52 53");
    assert_start(log, 132, PERIPHERAL, 100, 8, "0=100,1");
    assert_start(log, 143, PERIPHERAL, 10, 0, "");
    assert_start(log, 44, TS, 20, 36, "0=20 " TRACK);
    assert_start(log, 50, TS, 0, 44, "0=1 24=1");
    assert_start(log, 52, PERIPHERAL, 0, 56, "");
    assert_start(log, 53, TS, 0, 72,
                 "0=3 4=9,0,0xfffff,8 20:0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55 "
                 "36=9,0,0xffffffff,8 52:" PIPES);
}

static void test_910b_system(void)
{
    g_autofree char *log = record("Ascend910B3", "0x072418", SYSTEM_FLAGS "--sys-io-profiling=on");
    assert_order(
        log, "1 8 6 135 136 137 138 139 140 141 4 3 9 129 130 131 142 132 133 10 44 47 50 52 53");
    assert_system_starts(log);
    assert_start(log, 1, PERIPHERAL, 20, 20, "0=20,0xffffffff,2,0,1");
    assert_start(log, 4, PERIPHERAL, 10, 0, "");
    assert_start(log, 9, PERIPHERAL, 20, 0, "");
    assert_start(log, 10, TS, 20, 16, "0=20,2,0x8,0x11");
    assert_start(log, 47, TS, 0, 36, "0=8,0xf6,0xfb,0xfc,0xbf,0x90,0x91,0x9c,0x9d");
    assert_start(log, 52, PERIPHERAL, 0, 56, "0=1,20 8=1,20 16=1,20 24=1,20");
}

static void test_910b_options(void)
{
    g_autofree char *log = record("Ascend910B3", "0x07241a",
                                  "--l2=on --task-block=all --task-tsfw=on --instr-profiling=on "
                                  "--instr-profiling-freq=300 --aic-metrics=Custom:0x49,10");
    assert_start(log, 44, TS, 20, 36, "0=20 24=1,0x87000001,1");
    assert_start(log, 50, TS, 0, 44, "0=1 24=1,1");
    assert_start(log, 53, TS, 0, 72,
                 "0=3 4=0xd,0,0xfffff,2 20:0x49,10 36=0xd,0,0xffffffff,2 52:0x49,10");
    assert_start(log, 134, TS, 0, 68,
                 "0:0,68 4:1,20 8=8 12:0xf6,0xfb,0xfc,0xbf,0x90,0x91,0x9c,0x9d "
                 "28:2,20 32=5 36:0x2,0x8a,0x8b,0x8c,0x8d 52:4,12 56=1,0xe78,0x3fffffff");
    g_assert_null(strstr(log, "channel=47 "));
    for (unsigned n = 0; n < 75; n++)
        assert_start(log, n < 32 ? 11 + n : n < 62 ? 23 + n : 24 + n, TS, 0, 8, "0=300");

    g_autofree char *sampled = record(
        "Ascend910B3", "0x072418", "--aic-mode=sample-based --aic-freq=50 --aic-metrics=l2cache");
    assert_order(sampled, "44 50 52 54");
    assert_start(sampled, 54, TS, 0, 72,
                 "0=3 4=0xa,20,0xfffff,6 20:0x500,0x502,0x504,0x506,0x508,0x50a "
                 "36=0xa,20,0xffffffff,6 52:0x500,0x502,0x504,0x506,0x508,0x50a");
}

static void test_310p(void)
{
    g_autofree char *log = record("Ascend310P3", "0x072418", SYSTEM_FLAGS);
    assert_order(log, "7 8 135 136 137 138 139 140 141 3 9 130 131 142 132 10 44 43 45 46 47");
    assert_system_starts(log);
    assert_start(log, 7, PERIPHERAL, 20, 20, "0=20,0xffffffff,2,0,1");
    assert_start(log, 44, TS, 20, 36, "0=20 " TRACK);
    assert_start(log, 43, TS, 0, 56, "16=8 20=" PIPES);
    assert_start(log, 45, TS, 0, 4, "");
    assert_start(log, 46, TS, 0, 4, "");
    assert_start(log, 47, TS, 0, 36, "0=8,0x78,0x79,0x77,0x71,0x6a,0x6c,0x74,0x62");

    g_autofree char *sampled = record(
        "Ascend310P3", "0x072418", "--aic-mode=sample-based --aic-metrics=ResourceConflictRatio");
    assert_start(sampled, 43, TS, 10, 56, "0=1,26214,10,0xff,3 20=0x64,0x65,0x66");
}

static void test_310b(void)
{
    g_autofree char *log = record("Ascend310B4", "0x071f0d", "");
    assert_order(log, "44 50 53");
    assert_start(log, 44, TS, 20, 36, "0=20 " TRACK);
    assert_start(log, 50, TS, 0, 44, "0=1 24=1");
    assert_start(log, 53, TS, 0, 72,
                 "0=3 4=9,0,1,8 20:0x12c,0x49,0x4a,0x9,0x302,0xc,0xd,0x303 "
                 "36=9,0,1,8 52:0x12c,0x49,0x4a,0x9,0x302,0xc,0xd,0x303");
}

#define PIPES_950 "0x501,0x301,0x1,0x701,0x202,0x203,0x34,0x35,0x714"

static void test_950(void)
{
    g_autofree char *log = record("Ascend950PR_9579", "0x072418", "--instr-profiling=on");
    assert_order(log,
                 "132 147 149 148 151 44 50 52 53 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 "
                 "26 27 28");
    assert_start(log, 143, PERIPHERAL, 10, 0, "");
    assert_start(log, 147, TS, 0, 0, "");
    assert_start(log, 44, TS, 0, 36, TRACK);
    assert_start(log, 50, TS, 0, 44, "0=1 24=1");
    assert_start(log, 52, PERIPHERAL, 0, 84, "32=1,10000");
    assert_start(log, 53, TS, 0, 88,
                 "0=3 4=9,0,0xfffffff,9 20:" PIPES_950 " 40=9,0,0xffffffff,9 56:" PIPES_950);
    static const unsigned watched[] = {0, 7, 13, 14, 21, 27};
    for (unsigned i = 0; i < 18; i++) {
        g_autofree char *fields = g_strdup_printf("0=16,0,%u,%u", i % 3, watched[i / 3]);
        assert_start(log, 11 + i, TS, 0, 16, fields);
    }
}

static void test_950_options(void)
{
    g_autofree char *log = record(
        "Ascend950DT_950x", "0x07241a",
        SYSTEM_FLAGS "--instr-profiling=on --task-block=on --aic-mode=sample-based "
                     "--aic-metrics=ArithmeticUtilization '--npu-events=NOC:0x1,0x2;HA:0x74'");
    assert_system_starts(log);
    assert_start(log, 143, PERIPHERAL, 5, 0, "");
    assert_start(log, 146, PERIPHERAL, 20, 0, "");
    assert_start(log, 50, TS, 0, 44, "0=1 24=1,1 40=1");
    assert_start(log, 52, PERIPHERAL, 0, 84,
                 "0=1,20 8=1,20000 16=1,20000 24=1,20000 32=1,10000 56=20000,3,0x20100");
    assert_start(log, 54, TS, 10, 88,
                 "0=3 4=0xa,10,0xff,2 20:0x323,0x324 40=0xa,10,0xffff,2 56:0x323,0x324");
    assert_start(log, 134, TS, 0, 44, "0:0,44 4:3,12 8=2 12:1,2 20:1,20 24=1 28:0x74");
    assert_start(log, 15, TS, 0, 17, "0=16,0,1,4,1");
    assert_start(log, 19, TS, 0, 17, "0=16,0,2,7,1");
    g_assert_null(strstr(log, "channel=20 "));
}

static void test_950_pc_sampling(void)
{
    g_autofree char *log =
        record("Ascend950DT_950x", "0x072418",
               "--pc-sampling=on --task-time=l0 --scheduler-reports=cpu,vectors");
    assert_order(log, "132 44 50 52 53 12 13 15 16 18 19");
    assert_start(log, 12, TS, 0, 16, "0=16,1,1,0");
    assert_start(log, 19, TS, 0, 16, "0=16,1,2,7");
    assert_start(log, 44, TS, 0, 36, "8=1 20=1 " TRACK);
}

/* The rest needs what the simulated driver does not have, so it runs without one. */

static NpRehearsal *with_setting(const char *key, const char *value)
{
    NpRehearsal *rehearsal = np_rehearsal_new();
    g_assert_true(np_settings_set(rehearsal->settings, key, value, "test", NULL));
    return rehearsal;
}

static void rehearse(NpRehearsal *rehearsal, const char *chip)
{
    g_assert_true(
        np_rehearsal_run(rehearsal, np_plugin_descriptor(chip_plugin(chip))->collect, NULL));
}

static const NpRehearsedStart *start_of(const NpRehearsal *rehearsal, uint32_t channel)
{
    for (guint i = 0; i < rehearsal->starts->len; i++)
        if (((NpRehearsedStart *)rehearsal->starts->pdata[i])->channel.id == channel)
            return rehearsal->starts->pdata[i];
    return NULL;
}

static void test_second_scheduler(void)
{
    static const struct {
        const char *chip, *reports;
        uint32_t block[9];
    } cases[] = {
        {"soc-310p", "tasks,timeline", {20, 1, 0, 0, 1, 0, 0, 0x86000001, 1}},
        {"soc-910b", "cores,vectors", {20, 0, 0, 1, 0, 1, 0, 0x86000001, 1}},
        {"soc-950", "cpu", {0, 0, 1, 0, 0, 0, 0, 0x86000001, 1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(NpRehearsal) plain = np_rehearsal_new();
        rehearse(plain, cases[i].chip);
        g_assert_null(start_of(plain, 49));

        g_autoptr(NpRehearsal) asked = with_setting("collect.scheduler_reports", cases[i].reports);
        rehearse(asked, cases[i].chip);
        const NpRehearsedStart *start = start_of(asked, 49);
        g_assert_cmpuint(start->channel.period_ms, ==, cases[i].block[0]);
        g_assert_cmpmem(start->block, start->channel.block_size, cases[i].block, 36);
    }
}

static void test_log_without_tasks_is_not_shared(void)
{
    g_autoptr(NpRehearsal) rehearsal = with_setting("collect.task_time", "off");
    np_settings_set(rehearsal->settings, "collect.task_block", "all", "test", NULL);
    rehearse(rehearsal, "soc-910b");
    g_assert_false(start_of(rehearsal, 50)->channel.flags & NPUPROF_CHANNEL_SHARED);
}

static void test_late_start_is_tagged(void)
{
    static const struct {
        const char *chip;
        uint32_t channel, offset;
    } tags[] = {{"soc-910b", 50, 36},
                {"soc-910b", 53, 68},
                {"soc-950", 53, 76},
                {"soc-310p", 43, 52},
                {"soc-310p", 45, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        g_autoptr(NpRehearsal) rehearsal = with_setting("collect.delay", "5");
        rehearse(rehearsal, tags[i].chip);
        g_assert_cmpuint(npuprof_u32(start_of(rehearsal, tags[i].channel)->block, tags[i].offset),
                         ==, 1);
    }
}

static void test_impossible_wishes(void)
{
    static const struct {
        const char *chip, *key, *value;
        uint32_t missing_channel;
        const char *complaint;
    } cases[] = {
        {"soc-310p", "collect.aic_metrics", "L2Cache", 43, "it has PipeUtilization, Arith"},
        {"soc-910b", "collect.aic_metrics", "Custom:1,2,3,4,5,6,7,8,9", 53, "1 to 8 events"},
        {"soc-950", "collect.aic_metrics", "Custom:0x10000", 53, "1 to 10 events"},
        {"soc-910b", "collect.npu_events", "NOC:0x1", 134, "where the chip has one"},
        {"soc-950", "collect.npu_events", "HA:0x1;MATA:0x2", 134, "each unit once"},
        {"soc-310p", "collect.npu_events", "SMMU:0x2", 47, "one list of up to 8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(NpRehearsal) rehearsal = with_setting(cases[i].key, cases[i].value);
        rehearse(rehearsal, cases[i].chip);
        test_assert_contains(rehearsal->complaints->str, cases[i].complaint);
        g_assert_null(start_of(rehearsal, cases[i].missing_channel));
        g_assert_nonnull(start_of(rehearsal, 44));
    }
}

static void test_unlisted_counters(void)
{
    g_autoptr(NpRehearsal) rehearsal = np_rehearsal_new();
    rehearsal->unlisted[53] = true;
    rehearsal->device.split = true;
    rehearse(rehearsal, "soc-910b");
    g_assert_cmpstr(rehearsal->complaints->str, ==,
                    "the driver does not offer channel 53, so there will be no counters\n");
    g_assert_null(start_of(rehearsal, 143));
}

/* A driver with the QoS streams "s7" and "s9", whose ids are their digits. */
static const char *answer_qos(G_GNUC_UNUSED npuprof_task *task, int32_t module, int32_t info,
                              void *buffer, int32_t size)
{
    g_assert_true(module == 9 && info == 33 && size == 284);
    uint8_t *ids = (uint8_t *)buffer + 8;
    char *name = (char *)buffer + 28;
    uint16_t mode = npuprof_u16(buffer, 6);
    if (mode == 1)
        g_snprintf(name, 256, "s%u", ids[0]);
    else
        ids[0] = mode ? name[1] - '0' : 7;
    ids[1] = 9;
    npuprof_put_u16(buffer, 4, mode ? 1 : 2);
    return NULL;
}

static void test_qos(void)
{
    g_autoptr(NpRehearsal) all = with_setting("collect.sys_hardware_mem", "on");
    all->task.query = answer_qos;
    rehearse(all, "soc-950");
    const NpRehearsedStart *qos = start_of(all, 133);
    g_assert_cmpuint(qos->channel.period_ms, ==, 100);
    g_assert_cmpmem(qos->block, qos->channel.block_size, ((uint8_t[28]){20, [4] = 2, [8] = 7, 9}),
                    28);
    g_assert_cmpmem(start_of(all, 52)->block + 60, 8, qos->block + 4, 8);
    g_assert_cmpstr(g_hash_table_lookup(all->described, "qosEvents"), ==, "s7,s9");

    g_autoptr(NpRehearsal) named = with_setting("collect.sys_hardware_mem", "on");
    np_settings_set(named->settings, "collect.sys_mem_serviceflow", "s9", "test", NULL);
    named->task.query = answer_qos;
    rehearse(named, "soc-910b");
    g_assert_cmpmem(start_of(named, 133)->block, 28, ((uint8_t[28]){20, [4] = 1, [8] = 9}), 28);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/channels/910b", test_910b);
    g_test_add_func("/channels/910b-system", test_910b_system);
    g_test_add_func("/channels/910b-options", test_910b_options);
    g_test_add_func("/channels/310p", test_310p);
    g_test_add_func("/channels/310b", test_310b);
    g_test_add_func("/channels/950", test_950);
    g_test_add_func("/channels/950-options", test_950_options);
    g_test_add_func("/channels/950-pc-sampling", test_950_pc_sampling);
    g_test_add_func("/channels/second-scheduler", test_second_scheduler);
    g_test_add_func("/channels/log-without-tasks-is-not-shared",
                    test_log_without_tasks_is_not_shared);
    g_test_add_func("/channels/late-start-is-tagged", test_late_start_is_tagged);
    g_test_add_func("/channels/impossible-wishes", test_impossible_wishes);
    g_test_add_func("/channels/unlisted-counters", test_unlisted_counters);
    g_test_add_func("/channels/qos", test_qos);
    return g_test_run();
}
