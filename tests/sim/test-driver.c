/* The habits of the real driver, which the simulator must keep. */
#include "fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    TRACK = 44,
    LOG = 50,
    COUNTERS = 53,
    FREQUENCY = 132,
    AICPU = 143,
    CAPACITY = 4190208
};

#define MIB ((size_t)1 << 20)

static char scratch[8 * MIB];

static void produce(uint32_t device, uint32_t channel, size_t size)
{
    g_assert_true(npuprof_sim_channel_produce(device, channel, scratch, size));
}

static uint32_t flush(uint32_t device, uint32_t channel)
{
    uint32_t pending;
    g_assert_cmpint(halProfDataFlush(device, channel, &pending), ==, 0);
    return pending;
}

static int read_some(uint32_t device, uint32_t channel, size_t size)
{
    return prof_channel_read(device, channel, scratch, size);
}

static int64_t ask(uint32_t device, int module, int info)
{
    int64_t value;
    g_assert_cmpint(halGetDeviceInfo(device, module, info, &value), ==, 0);
    return value;
}

static void test_optional_symbols(void)
{
    g_autofree char *path = test_installed("lib/npuprof/sim/minimal/libascend_hal.so");
    void *library = dlopen(path, RTLD_NOW);
    g_assert_nonnull(library);
    g_assert_nonnull(dlsym(library, "prof_channel_poll"));
    g_assert_nonnull(dlsym(library, "npuprof_sim_label"));
    g_assert_null(dlsym(library, "halProfDataFlush"));
    g_assert_null(dlsym(library, "halGetSocVersion"));

    int64_t value;
    char soc[32];
    use_machine("FAULTS=query");
    g_assert_cmpint(halGetSocVersion(0, soc, sizeof soc), ==, 0xfffe);
    g_assert_cmpint(halGetDeviceInfo(0, 0, INFO_TYPE_DEV_OSC_FREQUE, &value), ==, 0xfffe);
    g_assert_cmphex(ask(0, 0, INFO_TYPE_VERSION), ==, 0x503);
}

static void test_channel_list(void)
{
    struct channel_list list;
    memset(&list, 0xaa, sizeof list);
    use_machine("FAULTS=unlisted@47");
    g_assert_cmpint(prof_drv_get_channels(0, &list), ==, 0);
    g_assert_cmphex(list.chip_type, ==, 0xaaaaaaaa);
    g_assert_cmphex(list.channel[0].channel_type, ==, 0xaaaaaaaa);
    for (uint32_t i = 1; i < list.channel_num; i++)
        g_assert_cmpuint(list.channel[i - 1].channel_id, <, list.channel[i].channel_id);
    g_assert_true(is_listed(0, LOG));
    g_assert_false(is_listed(0, 45) || is_listed(0, 47) || is_listed(0, AICPU));
    g_assert_cmpint(start_with(0, 45, 0, NULL, 0), ==, 0xfffe);
    g_assert_cmpint(prof_drv_get_channels(64, &list), ==, 3);

    use_machine("SOC=Ascend310P3");
    g_assert_true(is_listed(0, 45) && !is_listed(0, LOG));
}

static void test_wrong_states(void)
{
    struct prof_poll_info ready;
    uint32_t pending;
    use_machine();
    g_assert_cmpint(prof_stop(0, LOG), ==, 30);
    g_assert_cmpint(read_some(0, LOG, 64), ==, -4);
    g_assert_cmpint(halProfDataFlush(0, LOG, &pending), ==, -4);
    g_assert_cmpint(prof_channel_poll(&ready, 1, 5), ==, -4);
    g_assert_cmpint(start_with(0, LOG, 0, scratch, 129), ==, 58);
    g_assert_cmpint(start_with(0, LOG, 0, NULL, 4), ==, 3);

    start(LOG, scratch, 128);
    g_assert_cmpint(start_with(0, LOG, 0, NULL, 0), ==, 30);
    g_assert_cmpint(prof_channel_poll(&ready, 161, 1), ==, -1);
    g_assert_cmpint(prof_stop(0, LOG), ==, 0);
    g_assert_cmpint(read_some(0, LOG, 64), ==, -4);
}

static void test_faults(void)
{
    uint32_t pending;
    use_machine("DEVICES=2", "FAULTS=start@53=-10,start/1#2=115,stop@11=0x916,flush=0xfffe");
    g_assert_cmpint(start_with(0, COUNTERS, 0, NULL, 0), ==, -10);
    g_assert_cmpint(start_with(1, 11, 0, NULL, 0), ==, 0);
    g_assert_cmpint(start_with(1, LOG, 0, NULL, 0), ==, 115);
    g_assert_false(npuprof_sim_channel_is_on(1, LOG));
    g_assert_cmpint(halProfDataFlush(1, 11, &pending), ==, 0xfffe);
    g_assert_cmpint(prof_stop(1, 11), ==, 0x916);
    g_assert_false(npuprof_sim_channel_is_on(1, 11));
}

static void test_wrong_settings(void)
{
    static const char *const settings[] = {
        "SOC=Ascend1",   "DEVICES=65", "DEVICES=1:1,1:2", "FAULTS=strat",
        "FAULTS=start@", "RING=-1",    "COUNTERS=8",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        uint32_t count;
        use_machine(settings[i]);
        g_assert_cmpint(drvGetDevNum(&count), ==, 0);
        g_assert_cmpuint(count, ==, 0);
    }
}

static void test_another_holder(void)
{
    g_autofree char *folder = test_folder();
    g_autofree char *setting = g_strconcat("MACHINE=", folder, NULL);
    use_machine(setting, "DEVICES=0:7");
    start(LOG, NULL, 0);
    g_autofree char *claim = test_glob_one("%s/*", folder);
    int other = open(claim, O_RDONLY);
    g_assert_cmpint(flock(other, LOCK_EX | LOCK_NB), ==, -1);
    g_assert_cmpint(prof_stop(0, LOG), ==, 0);

    g_assert_cmpint(flock(other, LOCK_EX | LOCK_NB), ==, 0);
    g_assert_cmpint(start_with(0, LOG, 0, NULL, 0), ==, -10);
    close(other);
}

static void test_tail_waits_for_flush(void)
{
    use_machine();
    start(LOG, NULL, 0);
    produce(0, LOG, 6400);
    int early;
    WAIT_FOR((early = read_some(0, LOG, MIB)) != 0);
    g_assert_cmpint(early, <, 6400);
    g_assert_cmpuint(flush(0, LOG), ==, 6400 - early);
    g_assert_cmpint(read_some(0, LOG, 0), ==, -1);
    g_assert_cmpint(read_some(0, LOG, MIB), ==, 6400 - early);
    g_assert_cmpint(prof_stop(0, LOG), ==, 0);
}

static void test_some_data_waits_for_stop(void)
{
    use_machine();
    start(FREQUENCY, NULL, 0);
    g_assert_cmpuint(flush(0, FREQUENCY), ==, 0);
    g_autoptr(GByteArray) bytes = stop_and_read(FREQUENCY);
    g_assert_cmpuint(bytes->len, ==, 3 * 888); /* The clock, and two voltages. */
    g_assert_cmpuint(npuprof_u32(bytes->data, 16), ==, 1800);
}

static void test_ring_laps(void)
{
    static const size_t written[] = {CAPACITY - 1, CAPACITY, 5 * MIB};
    static const size_t left[] = {CAPACITY - 1, 0, 1052672};
    use_machine();
    for (size_t i = 0; i < G_N_ELEMENTS(written); i++) {
        start(LOG, NULL, 0);
        produce(0, LOG, written[i]);
        g_assert_cmpuint(flush(0, LOG), ==, left[i]);
        g_assert_cmpint(read_some(0, LOG, sizeof scratch), ==, left[i]);
        g_assert_cmpuint(npuprof_sim_channel_account(0, LOG).overwritten, ==, written[i] - left[i]);
        g_assert_cmpint(prof_stop(0, LOG), ==, 0);
    }
}

static void test_bytes_survive_any_cuts(void)
{
    uint8_t sent[20000], received[sizeof sent];
    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] = g_test_rand_int();
    use_machine("RING=301");
    start(LOG, NULL, 0);
    for (size_t written = 0, read = 0; read < sizeof sent;) {
        size_t size = g_test_rand_int_range(0, 301 - (written - read));
        size = MIN(size, sizeof sent - written);
        g_assert_true(npuprof_sim_channel_produce(0, LOG, sent + written, size));
        written += size;
        if (g_test_rand_bit())
            flush(0, LOG);
        read += prof_channel_read(0, LOG, (char *)received + read, g_test_rand_int_range(1, 200));
    }
    g_assert_cmpmem(received, sizeof received, sent, sizeof sent);
    g_assert_cmpint(prof_stop(0, LOG), ==, 0);
}

/* The entries of one device, skipping the stale ones that earlier tests have left. */
static int poll_device(uint32_t device, struct prof_poll_info found[static 160])
{
    struct prof_poll_info ready[160];
    int count = prof_channel_poll(ready, 160, 1), kept = 0;
    for (int i = 0; i < count; i++)
        if (ready[i].device_id >= device)
            found[kept++] = ready[i];
    return kept;
}

static void test_poll(void)
{
    struct prof_poll_info ready[160];
    use_machine("DEVICES=40:0,41:1");
    g_assert_cmpint(start_with(40, LOG, 0, NULL, 0), ==, 0);
    g_assert_cmpint(start_with(41, TRACK, 0, NULL, 0), ==, 0);
    for (int i = 0; i < 2; i++) {
        produce(41, TRACK, 40);
        flush(41, TRACK);
        produce(40, LOG, 64);
        flush(40, LOG);
    }
    g_assert_cmpint(poll_device(40, ready), ==, 2);
    g_assert_cmpuint(ready[0].device_id, ==, 41);
    g_assert_cmpuint(ready[1].channel_id, ==, LOG);

    /* Neither unread data nor a flush announces a channel again. */
    g_assert_cmpuint(flush(40, LOG), ==, 128);
    g_assert_cmpint(poll_device(40, ready), ==, 0);

    produce(40, LOG, 64);
    flush(40, LOG);
    g_assert_cmpint(read_some(40, LOG, MIB), ==, 192);
    g_assert_cmpint(prof_stop(40, LOG), ==, 0);
    g_assert_cmpint(poll_device(40, ready), ==, 1);
    g_assert_cmpint(read_some(40, LOG, MIB), ==, -4);
    g_assert_cmpint(read_some(41, TRACK, MIB), ==, 80);
    g_assert_cmpint(prof_stop(41, TRACK), ==, 0);
}

static void test_stop_discards(void)
{
    use_machine();
    start(LOG, NULL, 0);
    produce(0, LOG, 640);
    g_assert_cmpint(prof_stop(0, LOG), ==, 0);
    g_assert_cmpuint(npuprof_sim_channel_account(0, LOG).discarded, ==, 640);
}

static void *flush_log(void *unused G_GNUC_UNUSED)
{
    flush(0, LOG);
    return NULL;
}

static void test_stop_during_flush(void)
{
    pthread_t thread;
    uint32_t pending;
    use_machine("FAULTS=slow-flush=600000");
    start(LOG, NULL, 0);
    pthread_create(&thread, NULL, flush_log, NULL);
    WAIT_FOR(npuprof_sim_channel_is_flushing(0, LOG));
    g_assert_cmpint(prof_stop(0, LOG), ==, 30);
    g_assert_cmpint(halProfDataFlush(0, LOG, &pending), ==, 30);
    g_assert_true(npuprof_sim_set_faults(""));
    pthread_join(thread, NULL);
    g_assert_cmpint(prof_stop(0, LOG), ==, 0);
}

static void test_host_pull(void)
{
    use_machine("SOC=Ascend950", "FAULTS=hold@53");
    start(COUNTERS, NULL, 0);
    produce(0, COUNTERS, 3 * MIB);
    g_autoptr(GByteArray) bytes = stop_and_read(COUNTERS);
    g_assert_cmpuint(bytes->len, ==, MIB);
    g_assert_cmpuint(npuprof_sim_channel_account(0, COUNTERS).discarded, ==, 2 * MIB);

    start(LOG, NULL, 0);
    produce(0, LOG, 3 * MIB + 5);
    for (uint32_t pending = 0; pending < 3 * MIB;) {
        pending = flush(0, LOG);
        g_assert_cmpuint(pending % (MIB / 2), ==, 0);
    }
    g_assert_cmpint(read_some(0, LOG, sizeof scratch), ==, 3 * MIB);
    g_assert_cmpint(prof_stop(0, LOG), ==, 0);
}

static int report_at_start(struct prof_sample_start_para *para)
{
    return halProfSampleDataReport(para->dev_id, AICPU, 0,
                                   &(struct prof_data_report_para){(char *)"[", 1});
}

static int sample_first_time(struct prof_sample_para *para)
{
    para->report_len = para->sample_flag;
    memset(para->buff, 's', 1);
    return 0;
}

static int report_at_stop(struct prof_sample_stop_para *para)
{
    return halProfSampleDataReport(para->dev_id, AICPU, 0,
                                   &(struct prof_data_report_para){(char *)"]", 1});
}

static void test_late_channel(void)
{
    struct prof_sample_register_para sampler = {1, report_at_start, sample_first_time, NULL,
                                                report_at_stop};
    struct prof_data_report_para report = {scratch, 1};
    use_machine();
    g_assert_cmpint(halProfSampleRegister(0, LOG, &sampler), ==, 0xfffe);
    g_assert_cmpint(halProfSampleRegisterEx(0, AICPU, &sampler), ==, 0xfffe);
    g_assert_cmpint(halProfSampleRegister(0, AICPU, &sampler), ==, 0);
    g_assert_cmpint(halProfSampleRegister(0, AICPU, &sampler), ==, 10);
    g_assert_true(is_listed(0, AICPU));
    g_assert_cmpint(halProfSampleDataReport(0, AICPU, 0, &report), ==, 30);
    g_assert_cmpint(start_with(0, AICPU, 5, NULL, 0), ==, 3);
    g_assert_cmpint(start_with(0, AICPU, 10, scratch, 9), ==, 58);
    g_assert_cmpint(start_with(0, AICPU, 10, NULL, 0), ==, 0);
    g_autoptr(GByteArray) bytes = stop_and_read(AICPU);
    g_assert_cmpmem(bytes->data, bytes->len, "[s]", 3);
}

static void test_ids_and_clocks(void)
{
    uint32_t ids[2] = {0, 99}, id;
    int64_t value;
    use_machine("DEVICES=3:7,5:2");
    g_assert_cmpint(drvGetDevIDs(ids, 1), ==, 0);
    g_assert_true(ids[0] == 3 && ids[1] == 99);
    g_assert_true(drvDeviceGetPhyIdByIndex(5, &id) == 0 && id == 2);
    g_assert_true(drvDeviceGetIndexByPhyId(7, &id) == 0 && id == 3);
    g_assert_cmpint(drvDeviceGetPhyIdByIndex(0, &id), ==, 3);

    g_assert_cmpint(ask(3, 0, INFO_TYPE_DEV_OSC_FREQUE), ==, 49999);
    g_assert_cmpint(ask(3, MODULE_TYPE_AICORE, INFO_TYPE_FREQUE), ==, 1800);
    g_assert_cmpint(halGetDeviceInfo(3, 0, INFO_TYPE_HOST_OSC_FREQUE, &value), ==, 0xfffe);
    int64_t first = ask(3, 0, INFO_TYPE_SYS_COUNT);
    g_assert_cmpint(ask(3, 0, INFO_TYPE_SYS_COUNT), >, first);
    g_assert_cmpint(ask(5, 0, INFO_TYPE_SYS_COUNT) - first, >, INT64_C(1) << 32);

    use_machine("HOST_COUNTER=1");
    g_assert_cmpint(ask(0, 0, INFO_TYPE_HOST_OSC_FREQUE), >, 0);
}

static void test_chips(void)
{
    static const struct {
        const char *setting;
        int version, cores;
    } chips[] = {
        {"SOC=Ascend910B", 0x100, 32},     {"SOC=Ascend310P1", 0x10400, 10},
        {"SOC=Ascend910B4-1", 0x50a, 20},  {"SOC=Ascend910_9391", 0x501, 24},
        {"SOC=Ascend310B1", 0x20700, 1},   {"SOC=Ascend950PR_9599", 0xf00, 36},
        {"SOC=Ascend910_9599", 0xf00, 36},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(chips); i++) {
        use_machine(chips[i].setting);
        g_assert_cmphex(ask(0, 0, INFO_TYPE_VERSION), ==, chips[i].version);
        g_assert_cmpint(ask(0, MODULE_TYPE_AICORE, INFO_TYPE_CORE_NUM), ==, chips[i].cores);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/sim/driver/optional-symbols", test_optional_symbols);
    g_test_add_func("/sim/driver/channel-list", test_channel_list);
    g_test_add_func("/sim/driver/wrong-states", test_wrong_states);
    g_test_add_func("/sim/driver/faults", test_faults);
    g_test_add_func("/sim/driver/wrong-settings", test_wrong_settings);
    g_test_add_func("/sim/driver/another-holder", test_another_holder);
    g_test_add_func("/sim/driver/tail-waits-for-flush", test_tail_waits_for_flush);
    g_test_add_func("/sim/driver/some-data-waits-for-stop", test_some_data_waits_for_stop);
    g_test_add_func("/sim/driver/ring-laps", test_ring_laps);
    g_test_add_func("/sim/driver/bytes-survive-any-cuts", test_bytes_survive_any_cuts);
    g_test_add_func("/sim/driver/poll", test_poll);
    g_test_add_func("/sim/driver/stop-discards", test_stop_discards);
    g_test_add_func("/sim/driver/stop-during-flush", test_stop_during_flush);
    g_test_add_func("/sim/driver/host-pull", test_host_pull);
    g_test_add_func("/sim/driver/late-channel", test_late_channel);
    g_test_add_func("/sim/driver/ids-and-clocks", test_ids_and_clocks);
    g_test_add_func("/sim/driver/chips", test_chips);
    return g_test_run();
}
