/*
 * A dead job's pool, through reading and recovery. A pool is 9 MiB and mostly zeros, so the input
 * lists its other parts: each a Run and that many bytes.
 */
#include "capture/write/files.h"
#include "capture/write/recover.h"
#include "capture/write/unfinished.h"
#include "fuzz/target.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TOKEN 1

typedef struct {
    uint32_t offset;
    uint32_t size;
} Run;

static char *job, *capture, *pool_path;

void fuzz_set_up(void)
{
    job = test_folder();
    capture = g_build_filename(job, "PROF_fuzzed", NULL);
    pool_path = g_build_filename(g_getenv("NPUPROF_POOL_DIR"), "npuprof-pool-fuzzed", NULL);
}

static void add_seed(GPtrArray *seeds, const uint64_t *words)
{
    const size_t count = sizeof(NpPoolFile) / sizeof *words;
    g_autoptr(GByteArray) runs = g_byte_array_new();
    for (size_t begin = 0, end; begin < count; begin = end + 1) {
        for (end = begin; end < count && words[end];)
            end++;
        Run run = {begin * sizeof *words, (end - begin) * sizeof *words};
        if (run.size > 0) {
            g_byte_array_append(runs, (const guint8 *)&run, sizeof run);
            g_byte_array_append(runs, (const guint8 *)(words + begin), run.size);
        }
    }
    fuzz_add_seed(seeds, "", 0, runs->data, runs->len);
}

/* The stored sample as it was left, and as if its writer had not yet written anything. */
void fuzz_make_seeds(GPtrArray *seeds)
{
    g_autofree char *folder = test_folder(), *archive = test_source("tests/stored/0.1.0.tar.gz");
    g_auto(TestRun) run =
        test_run(NULL, (const char *[]){"tar", "-xmof", archive, "-C", folder, "pools", NULL});
    test_assert_status(run, 0);
    g_autofree char *path = test_glob_one("%s/pools/*", folder);
    g_autofree void *bytes = test_read(path, NULL);
    add_seed(seeds, bytes);
    memset((char *)bytes + offsetof(NpPoolFile, writer_state.checkpoints), 0,
           2 * sizeof(NpCheckpoint));
    add_seed(seeds, bytes);
}

static void write_pool(const uint8_t *input, size_t size)
{
    int fd = open(pool_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    g_assert_no_errno(ftruncate(fd, sizeof(NpPoolFile)));
    Run run;
    for (size_t at = 0; at + sizeof run <= size; at += sizeof run + run.size) {
        memcpy(&run, input + at, sizeof run);
        run.offset %= sizeof(NpPoolFile);
        run.size = MIN(run.size, MIN(size - at - sizeof run, sizeof(NpPoolFile) - run.offset));
        g_assert_true(np_write_all_at(fd, run.offset, input + at + sizeof run, run.size));
    }
    /* With any other token the pool would be another capture's, and go unread. */
    g_assert_true(np_write_all_at(fd, offsetof(NpPoolFile, writer_state.token), &(uint64_t){TOKEN},
                                  sizeof(uint64_t)));
    close(fd);
}

/* Recovery writes no more than the pool held, whatever offsets that names, and nowhere else. */
static void check_files(const NpUnfinishedCapture *unfinished)
{
    uint64_t total = 0;
    for (guint i = 0; i < unfinished->streams->len; i++) {
        const NpUnfinishedStream *stream =
            &g_array_index(unfinished->streams, NpUnfinishedStream, i);
        g_autofree char *path =
            g_strdup_printf("%s/%s.slice_%u", capture, stream->name, stream->slice);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            g_assert_cmpuint(status.st_size, <=, sizeof(NpPoolFile));
        total += stream->tail->len;
    }
    g_assert_cmpuint(total, <=, sizeof(NpPoolFile));
    g_auto(GStrv) beside = test_glob("%s/*", job);
    g_assert_cmpuint(g_strv_length(beside), ==, 1);
}

gboolean fuzz_one(const uint8_t *input, size_t size)
{
    test_remove(capture);
    write_pool(input, size);
    NpFd marker = np_unfinished_mark_create(capture, TOKEN, pool_path, NULL);
    g_assert_true(np_fd_close(&marker));

    g_autoptr(NpUnfinishedCapture) unfinished = np_unfinished_open(capture, NULL);
    NpRecoverResult result = np_recover(capture, NULL);
    if (unfinished)
        check_files(unfinished);
    if (result == NP_RECOVER_DONE)
        g_assert_cmpint(np_recover(capture, NULL), ==, NP_RECOVER_NOT_NEEDED);
    return result == NP_RECOVER_DONE;
}
