/* libascend_devprof.so where the host pulls the data. */
#include "modules/pulling-driver.h"
#include "support/support.h"

#include <devprof_pub.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    CAPACITY = 257,
    RECORDS = 20000,
    HOST_PID = 77
};

static struct MsprofAdditionalInfo slots[CAPACITY];
static _Atomic uint32_t read_at, written_at; /* Each is released by its owner, after the copy. */

static void *pull(void *unused)
{
    for (uint64_t expected = 0; expected < RECORDS;) {
        WAIT_FOR(read_at != written_at);
        g_assert_cmpuint(slots[read_at].timeStamp, ==, expected);
        expected++;
        read_at = (read_at + 1) % CAPACITY;
    }
    return unused;
}

static void start_channel(void)
{
    struct {
        uint32_t size, reserved;
        void *records, *read, *written;
    } ring = {sizeof slots, 0, slots, (void *)&read_at, (void *)&written_at};
    struct prof_sample_start_para para = {.is_support_host_move = 1, .out_data = &ring};
    g_assert_cmpint(pulling_driver.callbacks.start_func(&para), ==, PROF_ERROR);
    para.out_data_max_len = sizeof ring;
    g_assert_cmpint(pulling_driver.callbacks.start_func(&para), ==, PROF_OK);
}

static void test_shared_ring(void)
{
    struct AicpuStartPara para = {0, HOST_PID, 143, ADPROF_STARTED | ADPROF_AICPU_CHANNEL};
    g_assert_cmpint(AdprofInit(&para), ==, 0);
    g_assert_cmpstr(pulling_driver.group, ==, "prof_aicpu_grp");
    const int event[] = {HOST_PID, PULLING_GROUP_ID, 48};
    g_assert_cmpmem(pulling_driver.event, sizeof event, event, sizeof event);

    start_channel();
    pthread_t host;
    g_assert_cmpint(pthread_create(&host, NULL, pull, NULL), ==, 0);
    static struct MsprofAdditionalInfo batch[512];
    for (uint32_t sent = 0; sent < RECORDS;) {
        uint32_t count = g_test_rand_int_range(1, (int)MIN(512, RECORDS - sent) + 1);
        for (uint32_t i = 0; i < count; i++)
            batch[i].timeStamp = sent++;
        g_assert_cmpint(AdprofReportBatchAdditionalInfo(0, batch, count * sizeof *batch), ==, 0);
    }
    g_assert_cmpint(pulling_driver.callbacks.stop_func(&(struct prof_sample_stop_para){0}), ==,
                    PROF_OK);
    pthread_join(host, NULL);
    g_assert_cmpuint(read_at, ==, written_at);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/devprof/shared-ring", test_shared_ring);
    return g_test_run();
}
