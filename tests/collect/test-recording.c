/* Reports through libprofapi.so, down to the files. There is no driver here. */
#include "collect/file-capture.h"
#include "collect/names.h"
#include "collect/numbered-check.h"
#include "collect/record.h"
#include "support/support.h"

#include <glib/gstdio.h>
#include <npuprof/bytes.h>
#include <pthread.h>

static char *start(void)
{
    g_autofree char *output = test_folder();
    g_assert_cmpint(client_start(output), ==, 0);
    return test_glob_one("%s/PROF_*", output);
}

static void finish_with_all(const char *capture, uint32_t threads, uint64_t count)
{
    g_assert_cmpint(client.MsprofFinalize(), ==, 0);
    g_autofree uint64_t *expected = g_new(uint64_t, threads);
    for (uint32_t i = 0; i < threads; i++)
        expected[i] = count;
    assert_numbered_present(capture, expected, threads, 0);
    g_assert_cmpuint(assert_numbered_accounted(capture, threads, count).kept, ==, threads * count);

    g_auto(GStrv) pools = test_glob("%s/*", g_getenv("NPUPROF_POOL_DIR"));
    g_assert_null(pools[0]);
    test_remove(capture);
}

static void test_flat_out(const void *data)
{
    uint32_t threads = GPOINTER_TO_UINT(data);
    g_autofree char *capture = start();
    numbered_report_from_threads(0, threads, 2000000 / threads, NULL);
    finish_with_all(capture, threads, 2000000 / threads);
}

static void test_more_threads_than_chunks(void)
{
    g_autofree char *capture = start();
    numbered_report_from_threads(0, 600, 400, NULL);
    finish_with_all(capture, 600, 400);
}

static void test_threads_come_and_go(void)
{
    g_autofree char *capture = start();
    for (uint32_t first = 0; first < 3000; first += 10)
        numbered_report_from_threads(first, 10, 33, NULL);
    finish_with_all(capture, 3000, 33);
}

static atomic_bool reporters_stop;

static void *report_until_told(void *thread)
{
    for (uint64_t number = 1; !reporters_stop; number += 2) /* Odd ones bring no new names. */
        numbered_report(GPOINTER_TO_UINT(thread), number);
    return NULL;
}

static void test_stop_while_others_report(void)
{
    pthread_t threads[2];
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, report_until_told, GUINT_TO_POINTER(i));
    for (int round = 0; round < 10; round++) {
        g_autofree char *capture = start();
        g_usleep(g_test_rand_int_range(0, 2000));
        g_assert_cmpint(client.MsprofFinalize(), ==, 0);
        g_autoptr(GByteArray) bytes = read_finished_stream(capture, numbered_streams[0].name, 40);
        uint64_t previous[G_N_ELEMENTS(threads)] = {0};
        for (size_t offset = 0; offset < bytes->len; offset += 40) {
            uint32_t thread = npuprof_u32(bytes->data, offset + 8);
            uint64_t number = numbered_number_of(bytes->data + offset);
            g_assert_true(numbered_is_whole(bytes->data + offset, 40));
            g_assert_cmpuint(number, >, previous[thread]);
            previous[thread] = number;
        }
        test_remove(capture);
    }
    reporters_stop = true;
    for (guint i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
}

/* The host and npuprof share one GLib, so its generator, name and main context are the host's. */
static void test_host_that_uses_glib(void)
{
    g_autofree char *name = g_strdup(g_get_prgname());
    g_autofree char *output = test_folder();
    g_random_set_seed(1);
    guint32 first = g_random_int();
    g_random_set_seed(1);
    g_assert_true(g_main_context_acquire(NULL));
    g_assert_cmpint(client_start(output), ==, 0);
    numbered_report_from_threads(0, 2, 1000, NULL);
    g_autofree char *capture = test_glob_one("%s/PROF_*", output);
    finish_with_all(capture, 2, 1000);
    g_assert_false(g_main_context_pending(NULL));
    g_main_context_release(NULL);
    g_assert_cmpuint(g_random_int(), ==, first);
    g_assert_cmpstr(g_get_prgname(), ==, name);
}

static void test_variable_records(void)
{
    g_autofree char *capture = start();
    g_autoptr(GByteArray) expected = g_byte_array_new();
    static uint8_t record[65536];
    for (int i = 0; i < 200; i++) {
        uint32_t size =
            i == 0 ? sizeof record : (uint32_t)g_test_rand_int_range(257, i % 2 ? 999 : 65536);
        memset(record, i + 1, size);
        g_assert_cmpint(client.MsprofReportAdditionalInfo(0, record, size), ==, 0);
        g_byte_array_append(expected, record, size);
    }
    g_assert_cmpint(client.MsprofFinalize(), ==, 0);
    g_autoptr(GByteArray) found =
        read_finished_stream(capture, "host/data/unaging.variable.capture_op_info", 1);
    g_assert_cmpmem(found->data, found->len, expected->data, expected->len);
}

static NpFileCapture *start_engine(const char *key, const char *value, bool warm_up, char **path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpSettings) settings = np_settings_new();
    g_autofree char *output = test_folder();
    g_assert_true(np_settings_set(settings, "output.dir", output, "test", &error));
    g_assert_true(!key || np_settings_set(settings, key, value, "test", &error));
    NpFileCapture *capture =
        np_file_capture_start(&(NpFileCaptureOptions){settings, warm_up}, &error);
    g_assert_no_error(error);
    *path = g_strdup(np_file_capture_path(capture));
    return capture;
}

static void report_compact(bool aging, uint32_t type)
{
    uint8_t record[64] = {0x5a, 0x5a, 100};
    npuprof_put_u32(record, 4, type);
    g_assert_cmpint(np_report(NP_ENTRY_COMPACT, aging, record, sizeof record), ==, 0);
}

static guint count_compact(const char *capture, const char *name)
{
    g_autofree char *stream = g_strconcat("host/data/", name, NULL);
    g_autoptr(GByteArray) bytes = read_finished_stream(capture, stream, 64);
    return bytes->len / 64;
}

static void test_stream_names(void)
{
    g_autofree char *path = NULL;
    NpFileCapture *capture = start_engine(NULL, NULL, false, &path);
    np_type_register(100, 1, "../../outside");
    report_compact(true, 1);
    report_compact(true, 2);
    np_file_capture_flush(capture);
    np_type_register(100, 2, "named_late");
    report_compact(true, 2);
    report_compact(false, 2);
    np_file_capture_stop(capture);
    g_assert_cmpuint(count_compact(path, "aging.compact.invalid"), ==, 2);
    g_assert_cmpuint(count_compact(path, "aging.compact.named_late"), ==, 1);
    g_assert_cmpuint(count_compact(path, "unaging.compact.named_late"), ==, 1);
}

static void test_warm_up(void)
{
    g_autofree char *path = NULL;
    NpFileCapture *capture = start_engine(NULL, NULL, true, &path);
    report_compact(true, 9);
    report_compact(false, 9);
    np_file_capture_begin(capture);
    report_compact(true, 9);
    np_file_capture_stop(capture);
    g_assert_cmpuint(count_compact(path, "aging.compact.invalid"), ==, 1);
    g_assert_cmpuint(count_compact(path, "unaging.compact.invalid"), ==, 1);
}

static void test_muted_records(void)
{
    g_autofree char *path = NULL;
    NpFileCapture *capture = start_engine("records.compact", "off", false, &path);
    report_compact(true, 9);
    np_file_capture_stop(capture);
    g_assert_cmpuint(count_compact(path, "aging.compact.invalid"), ==, 0);
}

static void test_storage_limit(void)
{
    enum {
        COUNT = 4500000
    }; /* 237 MB */
    g_autofree char *path = NULL;
    NpFileCapture *capture = start_engine("output.storage_limit", "200MB", false, &path);
    np_type_register(5000, 1077, "numbered");
    report_compact(false, 9);
    numbered_report_from_threads(0, 1, COUNT, NULL);
    np_file_capture_stop(capture);

    NpAccountStream counts = assert_numbered_accounted(path, 1, COUNT);
    g_assert_cmpuint(counts.dropped, ==, 0);
    g_assert_cmpuint(counts.aged_out, >, 0);
    g_assert_cmpuint(count_compact(path, "unaging.compact.invalid"), ==, 1);
    g_auto(GStrv) files = test_glob("%s/host/data/*", path);
    uint64_t bytes = 0;
    for (char **file = files; *file; file++) {
        GStatBuf status;
        g_assert_no_errno(g_stat(*file, &status));
        g_assert_cmpint(status.st_mode & 0777 & ~0640, ==, 0);
        bytes += status.st_size;
    }
    g_assert_cmpuint(bytes, <=, 200 << 20);
    g_assert_cmpuint(bytes, >, 190 << 20);
    test_remove(path);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_autofree char *library = test_installed("lib/npuprof/compat/libprofapi.so");
    client_load(library);
    g_test_add_data_func("/recording/two-million/1-thread", GUINT_TO_POINTER(1), test_flat_out);
    g_test_add_data_func("/recording/two-million/2-threads", GUINT_TO_POINTER(2), test_flat_out);
    g_test_add_data_func("/recording/two-million/8-threads", GUINT_TO_POINTER(8), test_flat_out);
    g_test_add_func("/recording/more-threads-than-chunks", test_more_threads_than_chunks);
    g_test_add_func("/recording/threads-come-and-go", test_threads_come_and_go);
    g_test_add_func("/recording/stop-while-others-report", test_stop_while_others_report);
    g_test_add_func("/recording/host-that-uses-glib", test_host_that_uses_glib);
    g_test_add_func("/recording/variable-records", test_variable_records);
    g_test_add_func("/recording/stream-names", test_stream_names);
    g_test_add_func("/recording/warm-up", test_warm_up);
    g_test_add_func("/recording/muted-records", test_muted_records);
    g_test_add_func("/recording/storage-limit", test_storage_limit);
    return g_test_run();
}
