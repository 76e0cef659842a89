#include "collect/numbered-check.h"

#include "base/name-hash.h"
#include "support/support.h"

#include <inttypes.h>
#include <npuprof/bytes.h>

static int by_slice_number(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

GByteArray *read_finished_stream(const char *capture, const char *stream, uint32_t record_size)
{
    g_auto(GStrv) slices = test_glob("%s/%s.slice_*[0-9]", capture, stream);
    qsort(slices, g_strv_length(slices), sizeof *slices, by_slice_number);
    GByteArray *joined = g_byte_array_new();
    for (char **slice = slices; *slice; slice++) {
        gsize size;
        g_autofree char *bytes = test_read(*slice, &size);
        g_assert_cmpuint(size % record_size, ==, 0);
        g_byte_array_append(joined, (const guint8 *)bytes, size);

        g_autofree char *done_file = g_strconcat(*slice, ".done", NULL);
        g_autofree char *done = test_read(done_file, NULL);
        g_autofree char *expected = g_strdup_printf("filesize:%zu\n", size);
        g_assert_true(g_str_has_prefix(done, expected));
    }
    return joined;
}

static uint64_t next_of_stream(int stream, uint64_t number)
{
    while (numbered_stream_of(number) != stream)
        number++;
    return number;
}

/* Leaves in `next` each thread's first number of this stream that is not there. Returns the count.
 */
static uint64_t check_stream(const char *capture, int stream, uint32_t threads, bool allow_gaps,
                             uint64_t *next)
{
    uint32_t size = numbered_streams[stream].record_size;
    g_autoptr(GByteArray) bytes =
        read_finished_stream(capture, numbered_streams[stream].name, size);
    for (uint32_t thread = 0; thread < threads; thread++)
        next[thread] = next_of_stream(stream, 0);
    for (size_t offset = 0; offset < bytes->len; offset += size) {
        uint32_t thread = npuprof_u32(bytes->data, offset + 8);
        uint64_t number = numbered_number_of(bytes->data + offset);
        g_assert_cmpuint(thread, <, threads);
        g_assert_cmpuint(number, >=, next[thread]);
        if (!allow_gaps)
            g_assert_cmpuint(number, ==, next[thread]);
        g_assert_true(numbered_is_whole(bytes->data + offset, size));
        next[thread] = next_of_stream(stream, number + 1);
    }
    return bytes->len / size;
}

static void check_names(const char *capture, const uint64_t *expected, uint32_t threads)
{
    g_autoptr(GByteArray) text =
        read_finished_stream(capture, "host/data/unaging.additional.hash_dic", 1);
    g_autoptr(GHashTable) lines = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t begin = 0, end = 0; end < text->len; end++) {
        if (text->data[end] == '\n') {
            text->data[end] = '\0';
            g_hash_table_add(lines, text->data + begin);
            begin = end + 1;
        }
    }
    for (uint32_t thread = 0; thread < threads; thread++) {
        for (uint64_t number = 0; number < expected[thread]; number++) {
            char name[NUMBERED_NAME_MAX];
            size_t length = numbered_name(thread, number, name);
            if (length == 0)
                continue;
            g_autofree char *line =
                g_strdup_printf("%" PRIu64 ":%s", np_name_hash(name, length), name);
            if (!g_hash_table_contains(lines, line))
                g_error("%s is not in the dictionary of %s", name, capture);
        }
    }
}

void assert_numbered_present(const char *capture, const uint64_t *expected, uint32_t threads,
                             uint64_t slack)
{
    g_autofree uint64_t *next = g_new(uint64_t, threads);
    for (int stream = 0; stream < NUMBERED_STREAMS; stream++) {
        check_stream(capture, stream, threads, false, next);
        for (uint32_t thread = 0; thread < threads; thread++) {
            g_assert_cmpuint(next[thread], >=, expected[thread]);
            g_assert_cmpuint(next[thread], <=, next_of_stream(stream, expected[thread] + slack));
        }
    }
    check_names(capture, expected, threads);
}

NpAccountStream assert_numbered_accounted(const char *capture, uint32_t threads, uint64_t count)
{
    uint64_t reported[NUMBERED_STREAMS] = {0};
    for (uint64_t number = 0; number < count; number++)
        reported[numbered_stream_of(number)] += threads;

    g_autoptr(GError) error = NULL;
    g_autoptr(NpAccount) account = np_account_read(capture, &error);
    g_assert_no_error(error);
    g_assert_nonnull(account);
    g_autofree uint64_t *next = g_new(uint64_t, threads);
    NpAccountStream sums = {0};
    for (int stream = 0; stream < NUMBERED_STREAMS; stream++) {
        NpAccountStream counts = {0};
        for (guint i = 0; i < account->streams->len; i++)
            if (g_str_equal(g_array_index(account->streams, NpAccountStream, i).name,
                            numbered_streams[stream].name))
                counts = g_array_index(account->streams, NpAccountStream, i);
        uint32_t size = numbered_streams[stream].record_size;
        g_assert_cmpuint(counts.kept, ==,
                         check_stream(capture, stream, threads, true, next) * size);
        g_assert_cmpuint(counts.kept + counts.dropped + counts.aged_out, ==,
                         reported[stream] * size);
        sums.kept += counts.kept / size;
        sums.dropped += counts.dropped / size;
        sums.aged_out += counts.aged_out / size;
    }
    return sums;
}
