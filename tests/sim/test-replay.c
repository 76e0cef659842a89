/* `npuprof replay`: a capture's bytes must pass through the collector unchanged. */
#include "profile.h"

#include "capture/read/stream.h"

#include <unistd.h>

static void append_piece(const NpPiece *piece, void *bytes)
{
    g_byte_array_append(bytes, piece->bytes, piece->size);
}

static GByteArray *bytes_of(NpStream *stream)
{
    GByteArray *bytes = g_byte_array_new();
    g_assert_nonnull(stream);
    np_stream_read(stream, append_piece, bytes);
    return bytes;
}

static void assert_same_streams(const NpFolder *original, const NpFolder *copy)
{
    g_assert_cmpuint(original->streams->len, >=, 2);
    for (guint i = 0; i < original->streams->len; i++) {
        NpStream *stream = original->streams->pdata[i];
        g_autoptr(GByteArray) was = bytes_of(stream);
        g_autoptr(GByteArray) is = bytes_of(np_folder_stream(copy, stream->name));
        g_assert_cmpmem(is->data, is->len, was->data, was->len);
    }
}

/* A replay has its own times. Counter columns end a row, and begin with a side's totals. */
static void assert_same_tasks(const Dump *original, const Dump *copy, uint32_t device)
{
    const char *const keys[] = {"stream", "task_id", "flags", "name", "type"};
    g_autoptr(GPtrArray) old = tasks_of_device(original, device);
    g_autoptr(GPtrArray) new = tasks_of_device(copy, device);
    g_assert_cmpuint(new->len, ==, old->len);
    g_assert_cmpuint(new->len, >, 0);
    for (guint i = 0; i < old->len; i++) {
        const char *was = old->pdata[i], *is = new->pdata[i];
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            g_assert_cmpstr(text_in(is, keys[k]), ==, text_in(was, keys[k]));
        g_assert_cmpint(duration_in(is), ==, duration_in(was));
        g_assert_cmpstr(strstr(is, "total_"), ==, strstr(was, "total_"));
    }
}

static void assert_replays(const char *folder)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("replay", folder, "-o", output);
    test_assert_status(run, 0);
    g_assert_cmpstr(run.err, ==, "");

    g_autoptr(Dump) original = complete_profile(folder);
    g_autoptr(Dump) copy = complete_profile(output);
    test_assert_contains(run.out, copy->capture->path);
    g_assert_nonnull(copy->capture->simulated);
    g_assert_cmpuint(count_rows(copy, "calls"), ==, count_rows(original, "calls"));
    g_assert_cmpuint(copy->reading->device_count, ==, original->reading->device_count);
    for (uint32_t i = 0; i < original->reading->device_count; i++) {
        assert_same_tasks(original, copy, original->reading->devices[i].id);
        assert_same_streams(original->reading->devices[i].folder, copy->reading->devices[i].folder);
    }
}

static void test_reference_capture(const void *name)
{
    g_autofree char *relative = g_build_filename("captures", name, NULL);
    g_autofree char *folder = test_reference(relative);
    if (folder)
        assert_replays(folder);
}

/* This capture's files begin with six kernels from before its start. */
static void test_warm_up_stays_out(void)
{
    g_autofree char *folder = test_reference("captures/pytorch/910B-add");
    if (!folder)
        return;
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("replay", folder, "-o", output);
    test_assert_status(run, 0);
    g_auto(TestRun) rows = test_script(output, "npuprof export PROF_* -o out --only summary >&2; "
                                               "tail -n +2 out/op_summary_*.csv | wc -l");
    g_assert_cmpstr(rows.out, ==, "60\n");
}

static char *record_job(const char *soc, const char *option)
{
    char *folder = test_folder();
    g_autofree char *program = test_installed("lib/npuprof/sim/sample-train");
    g_autofree char *setting = g_strconcat("NPUPROF_SIM_SOC=", soc, NULL);
    g_autofree char *options = g_strdup_printf("PROFILING_OPTIONS={\"output\":\"%s\",\"aic_"
                                               "metrics\":\"Memory\",\"training_trace\":\"on\"}",
                                               folder);
    g_auto(TestRun) run = test_run((const char *const[]){setting, "NPUPROF_SIM_DEVICES=3:7,5:2",
                                                         "PROFILING_MODE=true", options, NULL},
                                   (const char *const[]){program, "--devices=2", option, NULL});
    test_assert_status(run, 0);
    return folder;
}

static void test_own_capture(const void *soc)
{
    g_autofree char *folder = record_job(soc, "--graph");
    assert_replays(folder);
}

static void test_damage(void)
{
    g_autofree char *folder = record_job("Ascend910B3", "--steps=1");
    g_autofree char *tracks = test_glob_one("%s/*/host/data/aging.*task_track.slice_0", folder);
    g_assert_cmpint(truncate(tracks, 1000), ==, 0);
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("replay", folder, "-o", output);
    test_assert_status(run, 3);
    test_assert_contains(run.err, "task_track.slice_0");
    g_free(test_glob_one("%s/PROF_*/device_3/data/stars_soc.data.3.slice_0", output));
}

static void test_wrong_use(void)
{
    g_autofree char *empty = test_folder();
    g_auto(TestRun) usage = test_npuprof("replay", empty);
    test_assert_status(usage, 2);
    g_auto(TestRun) nothing = test_npuprof("replay", empty, "-o", empty);
    test_assert_status(nothing, 1);
    test_assert_contains(nothing.err, "holds no capture");

    g_autofree char *folder = record_job("Ascend910B3", "--steps=1");
    g_autofree char *file = test_glob_one("%s/*/host/info.json", folder);
    g_auto(TestRun) unwritable = test_npuprof("replay", folder, "-o", file);
    test_assert_status(unwritable, 1);
    test_assert_contains(unwritable.err, file);
}

int main(int argc, char **argv)
{
    static const char *const references[] = {
        "real/910B-ascendc-matmul", "real/910B-div",          "real/910B-pypto-mul",
        "real/910B-torch-matmul",   "real/310B-addcmul",      "synthetic/910B-training",
        "synthetic/310P-inference", "synthetic/950-training",
    };
    test_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        g_autofree char *name = g_strconcat("/replay/", references[i], NULL);
        g_test_add_data_func(name, references[i], test_reference_capture);
    }
    g_test_add_data_func("/replay/own/310p", "Ascend310P3", test_own_capture);
    g_test_add_data_func("/replay/own/910b", "Ascend910B3", test_own_capture);
    g_test_add_data_func("/replay/own/950", "Ascend950", test_own_capture);
    g_test_add_func("/replay/warm-up-stays-out", test_warm_up_stays_out);
    g_test_add_func("/replay/damage", test_damage);
    g_test_add_func("/replay/wrong-use", test_wrong_use);
    return g_test_run();
}
