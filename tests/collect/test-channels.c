/* The pump and shared channels, over the simulated driver. */
#include "base/clock.h"
#include "capture/write/recover.h"
#include "collect/device-names.h"
#include "collect/device-task.h"
#include "collect/file-capture.h"
#include "collect/names.h"
#include "collect/pump.h"
#include "support/support.h"

#include <npuprof/sim/control.h>
#include <prof_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TASK_LOG = 50,
    COUNTERS = 53,
    RECORD_SIZE = 64
};

typedef struct {
    NpConsumer *consumer;
    NpSettings *settings;
    NpDeviceTask *task;
    pthread_t thread;
    atomic_bool done;
    GByteArray *task_log;
    GString *problems;
} Listener;

static void read_batch(Listener *listener, NpPoolBatch batch)
{
    for (const NpEntrySpan *span = batch.spans; span < batch.spans + batch.count; span++) {
        for (const NpEntry *entry = span->begin; entry < span->end; entry = np_entry_next(entry)) {
            const NpStreamData *data = np_entry_payload(entry);
            if (!(entry->audience & np_consumer_audience(listener->consumer)) ||
                data->channel != TASK_LOG)
                continue;
            g_assert_cmpuint((entry->size - sizeof *data) % RECORD_SIZE, ==, 0);
            g_byte_array_append(listener->task_log, data->bytes, entry->size - sizeof *data);
        }
    }
    np_consumer_release(listener->consumer);
}

static void *listen_until_done(void *data)
{
    Listener *listener = data;
    for (bool last = false; !last;) {
        np_consumer_wait(listener->consumer, NP_FROM_DEVICES, NP_NS_PER_MS);
        last = listener->done;
        for (uint64_t mark = np_consumer_mark(), through = 0; through < mark;) {
            NpPoolBatch batch = np_consumer_take(listener->consumer, NP_FROM_DEVICES);
            through = batch.through;
            read_batch(listener, batch);
        }
    }
    return NULL;
}

static void note_problem(void *listener, const char *sentence)
{
    g_string_append(((Listener *)listener)->problems, sentence);
}

static void start(Listener *listener, const char *metrics)
{
    g_autoptr(GError) error = NULL;
    listener->task_log = g_byte_array_new();
    listener->problems = g_string_new(NULL);
    listener->settings = np_settings_new();
    g_assert_true(
        np_settings_set(listener->settings, "collect.aic_metrics", metrics, "test", NULL));
    listener->consumer = np_consumer_new(NULL, NULL, &error);
    pthread_create(&listener->thread, NULL, listen_until_done, listener);
    NpServedDevice device;
    np_device_identify(0, listener->settings, &device, &error);
    g_assert_no_error(error);
    NpDeviceTaskOptions options = {listener->consumer, &device, listener->settings,
                                   .data = listener, .problem = note_problem};
    listener->task = np_device_task_start(&options, &error);
    g_assert_no_error(error);
}

static void stop(Listener *listener)
{
    np_device_task_free(listener->task);
    listener->done = true;
    pthread_join(listener->thread, NULL);
    np_consumer_free(listener->consumer);
}

static void listener_clear(Listener *listener)
{
    np_settings_free(listener->settings);
    g_byte_array_unref(listener->task_log);
    g_string_free(listener->problems, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listener, listener_clear)

/* In pieces that are cut anywhere. */
static void produce(GByteArray *sent, size_t size)
{
    size_t begin = sent->len;
    g_byte_array_set_size(sent, begin + size);
    uint32_t state = g_test_rand_int();
    for (size_t i = begin; i < sent->len; i++)
        sent->data[i] = (state = state * 1664525 + 1013904223) >> 24;
    for (size_t piece; begin < sent->len; begin += piece) {
        piece = g_test_rand_int_range(1, g_test_rand_bit() ? 100 : 300000);
        piece = MIN(piece, sent->len - begin);
        g_assert_true(npuprof_sim_channel_produce(0, TASK_LOG, sent->data + begin, piece));
        g_assert_true(npuprof_sim_wait_for_readers());
    }
}

static void test_bytes_pass_unchanged(const void *faults)
{
    g_assert_true(npuprof_sim_set_faults(faults));
    g_auto(Listener) listener = {0};
    g_autoptr(GByteArray) sent = g_byte_array_new();
    start(&listener, "Memory");
    produce(sent, *(const char *)faults ? 3 << 20 : 12 << 20);
    stop(&listener);
    g_assert_cmpmem(listener.task_log->data, listener.task_log->len, sent->data, sent->len);
    g_assert_cmpstr(listener.problems->str, ==, "");
    npuprof_sim_set_faults("");
}

static void test_shared_channel(void)
{
    g_auto(Listener) first = {0}, second = {0};
    g_autoptr(GByteArray) sent = g_byte_array_new();
    const size_t part = (size_t)1000 * RECORD_SIZE;
    start(&first, "Memory");
    produce(sent, part);
    start(&second, "MemoryL0");
    produce(sent, part);
    stop(&first);
    g_assert_true(npuprof_sim_channel_is_on(0, TASK_LOG));
    g_assert_false(npuprof_sim_channel_is_on(0, COUNTERS));
    produce(sent, part);
    stop(&second);
    g_assert_false(npuprof_sim_channel_is_on(0, TASK_LOG));

    g_assert_cmpmem(first.task_log->data, first.task_log->len, sent->data, 2 * part);
    g_assert_cmpmem(second.task_log->data, second.task_log->len, sent->data + part, 2 * part);
    g_assert_cmpstr(first.problems->str, ==, "");
    test_assert_contains(second.problems->str, "channel 53 (ffts_profile.data): another consumer");
}

static void test_torn_last_record(void)
{
    g_auto(Listener) listener = {0};
    g_autoptr(GByteArray) sent = g_byte_array_new();
    start(&listener, "Memory");
    produce(sent, 3 * RECORD_SIZE - 10);
    stop(&listener);
    g_assert_cmpmem(listener.task_log->data, listener.task_log->len, sent->data, 2 * RECORD_SIZE);
    test_assert_contains(listener.problems->str, "ends after 54 of 64 bytes");
}

/* Keeps the whole records that have left the driver in the file `read`, and dies. */
static void die_after_reading(const char *output, const char *read)
{
    g_autoptr(NpSettings) settings = np_settings_new();
    g_assert_true(np_settings_set(settings, "output.dir", output, "test", NULL));
    NpFileCapture *capture = np_file_capture_start(&(NpFileCaptureOptions){settings}, NULL);
    g_assert_true(np_file_capture_open_device(capture, 0));
    g_autoptr(GByteArray) sent = g_byte_array_new();
    produce(sent, g_test_rand_int_range(1 << 20, 3 << 19));
    NpPumpCounts counts;
    WAIT_FOR((counts = np_pump_drain(0, TASK_LOG)).bytes > sent->len / 2);
    test_write(read, (char *)sent->data, (gssize)(counts.bytes - counts.torn));
    raise(SIGKILL);
}

static void test_read_data_survives_a_kill(void)
{
    g_autofree char *output = test_folder();
    g_autofree char *read = g_build_filename(output, "read", NULL);
    pid_t child = fork();
    if (child == 0)
        die_after_reading(output, read);
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(test_exit_status(status), ==, 128 + SIGKILL);

    g_autofree char *capture = test_glob_one("%s/PROF_*", output);
    g_assert_cmpint(np_recover(capture, NULL), ==, NP_RECOVER_DONE);
    g_autofree char *slice = test_glob_one("%s/device_0/data/stars_soc.data.0.slice_0", capture);
    gsize read_size, kept_size;
    g_autofree char *expected = test_read(read, &read_size), *kept = test_read(slice, &kept_size);
    g_assert_cmpmem(kept, MIN(kept_size, read_size), expected, read_size);
}

static void test_device_names(void)
{
    static const char *const lists[] = {NP_DEVICE_NAMES_MARK "Old:Old<1,2>", "New,ge::New"};
    static const char *const names[] = {"Old", "Old<1,2>", "New", "ge::New"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        struct MsprofAdditionalInfo record = {0x5A5A, .dataLen = strlen(lists[i])};
        memcpy(record.data, lists[i], record.dataLen);
        g_assert_cmpuint(np_take_device_names((uint8_t *)&record, sizeof record), ==, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_cmpstr(np_name_lookup(np_name_hash(names[i], strlen(names[i]))), ==, names[i]);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    /* First, while this process has no threads to leave behind in a fork. */
    g_test_add_func("/channels/read-data-survives-a-kill", test_read_data_survives_a_kill);
    g_test_add_data_func("/channels/bytes-pass-unchanged", "", test_bytes_pass_unchanged);
    g_test_add_data_func("/channels/data-that-comes-at-stop", "hold@50", test_bytes_pass_unchanged);
    g_test_add_data_func("/channels/failing-poll", "poll", test_bytes_pass_unchanged);
    g_test_add_func("/channels/shared", test_shared_channel);
    g_test_add_func("/channels/torn-last-record", test_torn_last_record);
    g_test_add_func("/channels/device-names", test_device_names);
    return g_test_run();
}
