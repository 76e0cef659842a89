/* Each sampled stream gives its planted numbers, keeps to a window, and survives damage. */
#include <npuprof/compat/prof_records.h>

#include "export/content.h"
#include "streams/made-up.h"
#include "support/support.h"

enum {
    SAMPLES = 10
};

#define TEXT(column) "(SELECT value FROM STRING_IDS WHERE id = x." #column ")"

/* By stream and chip: a CSV file and a part of it, and a query of the database and its rows. */
static const struct {
    const char *name;
    int chip_id;
    const char *csv, *line, *query, *rows;
} expected[] = {
    {"hccs.data", 5, "hccs", "0,Rx (MB/s),200.0,200.0,200.0\n",
     "SELECT count(*), round(avg(txThroughput)) FROM HCCS", "9|104857600.0\n"},
    {"pcie.data", 4, "pcie", "0,Tx_latency_avg(us),0.109,0.11,0.111\n",
     "SELECT count(*), avg(rxCplAvg) FROM PCIE", "10|120000000.0\n"},
    {"nic.data", 5, "nic", ",200000.0,0.4,100000.0,1.0,2.0,0.0,0.0,N/A,N/A,3\n",
     "SELECT max(rxBytes), max(bandwidth), max(funcId) FROM NIC", "10485760|209715200000|3\n"},
    {"roce.data", 5, "roce", ",0.4,100000.0,", "SELECT count(*) FROM ROCE", "10\n"},
    {"netdev_stats.data", 5, "netdev_stats", ",100,200,300,30000.0,",
     "SELECT count(*), max(roceNewPktRty), round(max(nicRxBandwidth)) FROM NETDEV_STATS",
     "9|1300|150000.0\n"},
    {"qos.data", 5, "qos", ",N/A,B,9437184\n",
     "SELECT DISTINCT " TEXT(eventName) ", bandwidth, dieId FROM QOS x ORDER BY 1",
     "QoS A|7340032|-1\nQoS B|9437184|-1\n"},
    {"stars_soc_profile.data", 5, "sio", ",die 0,4300.0,0.0,",
     "SELECT DISTINCT l2BufferBwLevel, mataBwLevel, writeBwLevel, rx_or_write FROM "
     "SOC_BANDWIDTH_LEVEL, ACC_PMU, CHIP_TRANS",
     "3|5|43|43\n"},
    {"stars_soc_profile.data", 15, "sio", ",D-DIE1,0.0,4300.0,",
     "SELECT DISTINCT f.dieId, freq, q.dieId, max(bandwidth) FROM AICORE_FREQ f, QOS q WHERE "
     "f.dieId >= 0",
     "1|1500|1|45088768\n"},
    {"lpmInfoConv.data", 5, "voltage", ",Aicore Voltage,775\n",
     "SELECT count(*), max(millivolts) FROM VOLTAGE", "10|775\n"},
    {"ffts_profile.data", 5, "ai_core_utilization", "0,Average,N/A,0.25,N/A,",
     "SELECT count(*), count(usage), round(avg(usage), 3) FROM SAMPLE_PMU_TIMELINE",
     "40|36|50.0\n"},
    {"ffts_profile.data", 15, NULL, NULL,
     "SELECT count(*), round(avg(usage), 3) FROM SAMPLE_PMU_TIMELINE", "40|50.0\n"},
    {"aicore.data", 1, "ai_core_utilization", "0,Core3,N/A,0.25,",
     "SELECT DISTINCT " TEXT(metric) ", value, " TEXT(
         coreType) " FROM SAMPLE_PMU_SUMMARY x WHERE value",
     "total_time|50000000|AIC\nmac_ratio|0.25|AIC\n"},
    {"aiVectorCore.data", 4, "ai_vector_core_utilization", "0,Core0,N/A,0.25,"},
    {"ub.data", 15, "ub", "0,12,1700000000010000.000\t,400,0\n",
     "SELECT count(*), max(rxUdmaBind) FROM UB", "10|400\n"},
    {"ccu1.stat", 15, "ccu_channel", "0,127,1700000000010000.000\t,953.674,953.674,953.674,1\n"},
    {"ccu1.instr", 15, "ccu_mission", "0,N/A,1,N/A,N/A,N/A,0,15,1.0\n",
     "SELECT count(*), max(endNs - startNs), max(" TEXT(
         args) " LIKE '[%,\"Die Id\",1]') FROM CCU x",
     "10|1000|1\n"},
    {"instr.biu_perf_group2_aiv1", 15, "biu_perf", ",2,aiv1,3,CUBE,N/A,",
     "SELECT count(*), max(end_ns - start_ns) FROM BIU_PERF", "10|2000\n"},
    {"instr.group_2_aiv1", 5, "biu_cycles", ",2,aiv1,9,1000,0,900,N/A,0,0,0\n",
     "SELECT max(time_ns) - min(time_ns), min(scalar), max(scalar) FROM BIU_CYCLES",
     "90000000|900|900\n"},
    {"instr.group_2_aic", 5, "biu_cycles", ",2,aic,9,1000,N/A,900,0,0,0,0\n",
     "SELECT count(*), max(time_ns) - min(time_ns), min(read_traffic) FROM BIU_FLOW",
     "10|90000000|77\n"},
    {"dvpp.data", 5, "dvpp", "0,1,VPC,2,11250.0,27,12.5\n", "SELECT count(*) FROM DVPP", "10\n"},
    {"tscpu.data", 5, "ts_cpu_top_function", "0,0x1004,15,75.000\n0,0x1000,5,25.000\n"},
    {"SystemCpuUsage.data", 5, "cpu_usage", "0,aicpu,75.0,0.0,0.0,0.0,0.0,25.0\n",
     "SELECT count(*) FROM DEVICE_CPU_USAGE", "18\n"},
    {"Memory.data", 5, "sys_mem", "0,900,400,N/A,N/A,"},
    {"7-CpuUsage.data", 5, "process_cpu_usage", "0,7,\"'=a) b\",25.0\n"},
    {"7-Memory.data", 5, "process_mem", "0,7,a,30,20,10\n"},
    {"aging.additional.task_memory_info", 5, "operator_memory",
     "\t,10000.0,3.0,4.0,1.0,4.0,NPU:0\n",
     "SELECT count(*), sum(size), max(globalTid) FROM NPU_OP_MEM", "10|20480|4294967297\n"},
    {"unaging.additional.static_op_mem", 5, "static_op_mem", "host,7,0,3,10,11,1.5\n"},
    {"unaging.additional.fusion_op_info", 5, "fusion_op",
     "host,N/A,N/A,7,8;9,1.0,2.0,0.0,0.5,3.5\n"},
};

static sqlite3 *database_in(const char *output)
{
    g_autofree char *path = test_glob_one("%s/msprof_*.db", output);
    return content_of_database(path);
}

static void assert_csv_has(const char *output, const char *kind, const char *part)
{
    g_autofree char *path = test_glob_one("%s/%s_[0-9]*.csv", output, kind);
    g_autofree char *text = test_read(path, NULL);
    test_assert_contains(text, part);
}

static void test_numbers(const void *data)
{
    const MadeUpStream *stream = data;
    size_t row = (size_t)(stream - made_up_streams);
    g_assert_cmpstr(expected[row].name, ==, stream->name);
    g_assert_cmpint(expected[row].chip_id, ==, stream->chip_id);
    g_autofree char *capture = made_up_capture(stream, SAMPLES);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", capture, "-o", output);
    test_assert_status(run, 0);
    g_assert_null(strstr(run.out, "not decoded"));
    if (expected[row].csv)
        assert_csv_has(output, expected[row].csv, expected[row].line);
    g_autoptr(sqlite3) database = database_in(output);
    if (expected[row].query)
        assert_query(database, expected[row].query, expected[row].rows);
    g_autofree char *path = test_glob_one("%s/msprof_[0-9]*.json", output);
    g_autoptr(sqlite3) timeline = content_of_timeline(path);
    content_assert_valid_timeline(timeline);
}

static TestRun export_with(const char *capture, const GString *bytes, const char *output)
{
    g_autofree char *path = test_glob_one("%s/*/data/*.slice_0", capture);
    test_write(path, bytes->str, (gssize)bytes->len);
    return test_npuprof("export", capture, "-o", output);
}

static void test_damage(const void *data)
{
    const MadeUpStream *stream = data;
    g_autofree char *capture = made_up_capture(stream, SAMPLES);
    g_autofree char *output = test_folder();
    g_autofree char *file =
        g_strdup_printf("%s%s, offset ", stream->name, made_up_file_suffix(stream));
    g_autoptr(GString) bytes = made_up_bytes(stream, SAMPLES);
    g_auto(TestRun) cut = export_with(capture, g_string_truncate(bytes, bytes->len - 3), output);
    test_assert_status(cut, 3);
    g_autofree char *said = g_strconcat(cut.out, cut.err, NULL);
    test_assert_contains(said, file);

    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(stream->name));
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 20; i++)
            bytes->str[g_rand_int_range(random, 0, (int)bytes->len)] = (char)g_rand_int(random);
        g_auto(TestRun) harmed = export_with(capture, bytes, output);
        test_assert_status(harmed, 3);
    }
}

static const MadeUpStream *stream_named(const char *name)
{
    const MadeUpStream *stream = made_up_streams;
    while (!g_str_equal(stream->name, name))
        stream++;
    return stream;
}

/* No rate is made of the samples on the two sides of the damage. */
static void test_damage_costs_one_line(void)
{
    const MadeUpStream *stream = stream_named("hccs.data");
    g_autofree char *capture = made_up_capture(stream, SAMPLES);
    g_autofree char *output = test_folder();
    g_autoptr(GString) bytes = made_up_bytes(stream, SAMPLES);
    strstr(bytes->str, ":050000000")[12] = 'x';
    g_auto(TestRun) run = export_with(capture, bytes, output);
    test_assert_status(run, 3);
    g_autoptr(sqlite3) database = database_in(output);
    assert_query(database, "SELECT count(*) FROM HCCS", "7\n");
    assert_csv_has(output, "hccs", "0,Tx (MB/s),100.0,100.0,100.0,incomplete\n");
}

static void test_samples_are_found_again(void)
{
    const MadeUpStream *stream = stream_named("stars_soc_profile.data");
    g_autofree char *capture = made_up_capture(stream, SAMPLES);
    g_autofree char *output = test_folder();
    g_autoptr(GString) bytes = made_up_bytes(stream, SAMPLES);
    g_auto(TestRun) run = export_with(capture, g_string_insert(bytes, 256, "extra"), output);
    test_assert_status(run, 3);
    g_autoptr(sqlite3) database = database_in(output);
    assert_query(database,
                 "SELECT count(*) FROM SOC_BANDWIDTH_LEVEL UNION ALL SELECT count(*) FROM SIO",
                 "10\n8\n");
}

static void test_window(void)
{
    g_autofree char *capture = made_up_capture(stream_named("dvpp.data"), SAMPLES);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run =
        test_npuprof("export", capture, "-o", output, "--from", "25ms", "--to", "55ms");
    test_assert_status(run, 0);
    assert_csv_has(output, "dvpp", ",2500.0,6,12.5\n");
}

static void test_left_out_streams_are_named(void)
{
    const MadeUpStream profile = {"ai_ctrl_cpu.data", 5, made_up_streams->append};
    g_autofree char *capture = made_up_capture(&profile, SAMPLES);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", capture, "-o", output);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "not decoded: device_0/ai_ctrl_cpu.data");
}

static void ai_cpu_record(GString *bytes, uint64_t number)
{
    const uint32_t unknown_type = 99;
    const struct MsprofAdditionalInfo record = {
        MSPROF_REPORT_DATA_MAGIC_NUM, MSPROF_REPORT_AICPU_LEVEL,
        number <= 3 ? unknown_type : MSPROF_REPORT_AICPU_FILP_TASK};
    g_string_append_len(bytes, (const char *)&record, sizeof record);
}

static void test_unknown_records_are_not_kept(void)
{
    const MadeUpStream stream = {"aicpu.data", 5, ai_cpu_record};
    g_autofree char *capture = made_up_capture(&stream, SAMPLES);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", capture, "-o", output);
    test_assert_status(run, 0);
    test_assert_contains(run.out, "not decoded: device_0/aicpu.data (3 of its records)");
    g_assert_true(g_regex_match_simple("aicpu.data +N/A +7 +0 +0 +0 ", run.out, 0, 0));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_assert_null(made_up_streams[G_N_ELEMENTS(expected)].name);
    for (const MadeUpStream *stream = made_up_streams; stream->name; stream++) {
        g_autofree char *numbers =
            g_strdup_printf("/streams/numbers/%d/%s", stream->chip_id, stream->name);
        g_autofree char *damage =
            g_strdup_printf("/streams/damage/%d/%s", stream->chip_id, stream->name);
        g_test_add_data_func(numbers, stream, test_numbers);
        g_test_add_data_func(damage, stream, test_damage);
    }
    g_test_add_func("/streams/damage-costs-one-line", test_damage_costs_one_line);
    g_test_add_func("/streams/samples-are-found-again", test_samples_are_found_again);
    g_test_add_func("/streams/window", test_window);
    g_test_add_func("/streams/unknown-records-are-not-kept", test_unknown_records_are_not_kept);
    g_test_add_func("/streams/left-out-streams-are-named", test_left_out_streams_are_named);
    return g_test_run();
}
