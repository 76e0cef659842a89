/* The pieces that read a capture's files. */
#include <linux/capability.h>
#include <npuprof/bytes.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/read/dictionary.h"
#include "capture/read/records.h"
#include "support/support.h"

#define CALLS "aging.api_event.data"

enum {
    SIZE = 40
};

static void put_file(const char *folder, const char *name, const void *bytes, gssize size)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    test_write(path, bytes, size);
}

/* A capture of one host stream, cut into slices anywhere. */
static NpCapture *open_stream(const char *name, const void *bytes, size_t size)
{
    g_autofree char *folder = test_folder();
    put_file(folder, "host/info.json", "{\"pid\":\"1\"}", -1);
    for (size_t at = 0, number = 0; at < size; number++) {
        size_t length = g_test_rand_int_range(1, (int)size / 6 + 2);
        length = MIN(length, size - at);
        g_autofree char *file = g_strdup_printf("host/data/%s.slice_%zu", name, number);
        put_file(folder, file, (const char *)bytes + at, (gssize)length);
        at += length;
    }
    return np_capture_open(folder, NULL);
}

static const char *collect_number(const uint8_t *record, size_t size, void *numbers)
{
    uint32_t number = npuprof_u32(record, size - 4);
    g_array_append_val((GArray *)numbers, number);
    return NULL;
}

/* Every tenth record or so is torn, zeroed or followed by junk. All the others must arrive. */
static void test_records_resynchronise(const void *data)
{
    size_t fixed_size = GPOINTER_TO_SIZE(data);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GArray) sound = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < 9000; i++) {
        uint8_t record[2 * SIZE] = {0x5A, 0x5A, 0x10, 0x27};
        size_t size = fixed_size ? fixed_size : SIZE + i % 9 * 4;
        npuprof_put_u32(record, NP_RECORD_LENGTH, size - NP_RECORD_PAYLOAD);
        npuprof_put_u16(record, 16, NP_RECORD_MAGIC); /* As a payload may have. */
        npuprof_put_u32(record, size - 4, i);
        int harm = i % 5 == 2 ? g_test_rand_int_range(0, 6) : -1;
        if (harm == 0)
            memset(record, 0, size);
        g_byte_array_append(bytes, record, harm == 1 ? (guint)g_test_rand_int_range(4, 16) : size);
        if (harm == 2)
            g_byte_array_append(bytes, (const guint8 *)"some junk", g_test_rand_int_range(1, 9));
        if (harm != 0 && harm != 1)
            g_array_append_val(sound, i);
    }
    g_autoptr(NpCapture) capture = open_stream(CALLS, bytes->data, bytes->len);
    NpStream *stream = np_folder_stream(capture->host, CALLS);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    np_records_read(stream, fixed_size, collect_number, found);
    g_assert_cmpmem(found->data, found->len * sizeof(uint32_t), sound->data,
                    sound->len * sizeof(uint32_t));
    g_assert_cmpint(stream->counts->kept, ==, sound->len);
    g_assert_cmpint(stream->counts->damaged, >=, 9000 - sound->len);
}

static void test_dictionary(void)
{
    g_autofree char *long_name = g_strnfill(300000, 'x');
    g_autofree char *text =
        g_strconcat("1:old\n2:a:b\n99999999999999999999:too large\n5:", long_name,
                    "\n1:new\n\n18446744073709551614:last\n3:cut", NULL);
    g_autoptr(NpCapture) capture = open_stream(NP_HASH_STREAM, text, strlen(text));
    NpNames *names = np_names_new();
    NpDictionary dictionary = np_dictionary_read(capture->host, names);
    const struct {
        uint64_t hash;
        const char *name;
    } expected[] = {{1, "new"}, {2, "a:b"}, {UINT64_MAX - 1, "last"},
                    {3, "3"},   {5, "5"},   {0, "N/A"}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpstr(np_names_text(names, np_dictionary_name(&dictionary, expected[i].hash)), ==,
                        expected[i].name);
    g_assert_cmpuint(dictionary.missing_names, ==, 2);
    g_assert_cmpint(np_folder_stream(capture->host, NP_HASH_STREAM)->counts->damaged, ==, 3);
    np_dictionary_clear(&dictionary);
    np_names_free(names);
}

static void test_names_and_tables_grow(void)
{
    NpNames *names = np_names_new();
    g_auto(NpRowSet) table = np_row_set(2 * sizeof(uint32_t), sizeof(uint32_t));
    for (uint32_t i = 0; i < 100000; i++) {
        uint32_t key = i % 50000;
        g_assert_cmpuint(np_names_add_number(names, key), ==, key + 1);
        g_assert_cmpuint(np_row_set_add(&table, &(uint32_t){key << 12}), ==, key);
    }
    g_assert_cmpstr(np_names_text(names, 50000), ==, "49999");
    g_assert_cmpuint(np_row_set_find(&table, &(uint32_t){1}), ==, NP_NO_ROW);
    np_names_free(names);
}

static void test_duration_is_rounded_down(void)
{
    for (int round = 0; round < 10000; round++) {
        uint64_t hz = (uint64_t)g_test_rand_int_range(1000, 2000000000);
        NpTimebase base = np_timebase(g_test_rand_int(), g_test_rand_int(), hz);
        uint64_t ticks = (uint32_t)g_test_rand_int();
        g_assert_cmpint(np_timebase_duration_ns(&base, ticks), ==, ticks * 1000000000 / hz);
        g_assert_cmpint(np_timebase_duration_ns(&base, hz), ==, 1000000000);
    }
}

static void test_timebase_is_exact(void)
{
    const int64_t anchor = INT64_C(1784165068591531000);
    const uint64_t rates[] = {49999001, 50000000, 1000000000, 2899999873};
    for (int i = 0; i < 10000; i++) {
        uint64_t hz = rates[i % G_N_ELEMENTS(rates)];
        NpTimebase base = np_timebase(anchor, UINT64_C(1) << 50, hz);
        int64_t ticks = (int64_t)g_test_rand_int() * 4099;
        __int128 error = (__int128)(np_timebase_ns(&base, base.ticks + ticks) - anchor) * hz -
                         (__int128)ticks * 1000000000;
        g_assert_cmpfloat((double)ABS(error) / (double)hz, <, 0.501);
    }
}

static void test_find(void)
{
    g_autofree char *folder = test_folder();
    put_file(folder, "rank10/PROF_b/host/info.json", "", 0);
    put_file(folder, "rank9/deep/renamed/device_3/data/x", "", 0);
    put_file(folder, "other/host/notes", "", 0);
    g_autofree char *loop = g_build_filename(folder, "rank9/loop", NULL);
    g_assert_cmpint(symlink("..", loop), ==, 0);
    g_autoptr(GPtrArray) found = np_capture_find(folder, NULL);
    g_assert_cmpuint(found->len, ==, 2);
    g_assert_true(g_str_has_suffix(found->pdata[0], "rank9/deep/renamed"));
    g_assert_true(g_str_has_suffix(found->pdata[1], "rank10/PROF_b"));
    g_autoptr(GPtrArray) itself = np_capture_find(found->pdata[1], NULL);
    g_assert_cmpuint(itself->len, ==, 1);

    g_autoptr(GError) error = NULL;
    g_assert_null(np_capture_find("/no/such/folder", &error));
    test_assert_contains(error->message, "/no/such/folder");
}

static void test_find_names_closed_folder(void)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("*any capture in ./node1 is left out: Permission denied*");
        return;
    }
    g_autofree char *folder = test_folder();
    g_assert_true(chdir(folder) == 0 && chmod(".", 0755) == 0 && mkdir("node1", 0) == 0);
    /* Without its capabilities, root is kept out too. */
    struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    g_assert_no_errno(syscall(SYS_capset, &self, none));
    g_autoptr(GPtrArray) found = np_capture_find(".", NULL);
    g_assert_no_errno(rmdir("node1"));
    g_assert_cmpuint(found->len, ==, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/read/fixed-records", GSIZE_TO_POINTER(SIZE), test_records_resynchronise);
    g_test_add_data_func("/read/variable-records", NULL, test_records_resynchronise);
    g_test_add_func("/read/dictionary", test_dictionary);
    g_test_add_func("/read/names-and-tables-grow", test_names_and_tables_grow);
    g_test_add_func("/read/duration-is-rounded-down", test_duration_is_rounded_down);
    g_test_add_func("/read/timebase-is-exact", test_timebase_is_exact);
    g_test_add_func("/read/find", test_find);
    g_test_add_func("/read/find-names-closed-folder", test_find_names_closed_folder);
    return g_test_run();
}
