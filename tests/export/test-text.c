/* Numbers, CSV cells and output files. */
#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/csv/cell.h"
#include "export/csv/file.h"
#include "output/interrupt.h"
#include "support/support.h"

#define assert_formats(call, expected)                                                             \
    do {                                                                                           \
        char at[NP_NUMBER_ROOM];                                                                   \
        *(call) = '\0';                                                                            \
        g_assert_cmpstr(at, ==, expected);                                                         \
    } while (0)

static uint64_t random_of_any_length(void)
{
    uint64_t bits = (uint64_t)(uint32_t)g_test_rand_int() << 32 | (uint32_t)g_test_rand_int();
    return bits >> g_test_rand_int_range(0, 64);
}

static void check_integer(uint64_t value)
{
    char expected[NP_NUMBER_ROOM];
    g_snprintf(expected, sizeof expected, "%" G_GUINT64_FORMAT, value);
    assert_formats(np_format_unsigned(at, value), expected);
    g_snprintf(expected, sizeof expected, "%" G_GINT64_FORMAT, (int64_t)value);
    assert_formats(np_format_signed(at, (int64_t)value), expected);
}

static void test_integers(void)
{
    uint64_t power = 1;
    for (int digits = 0; digits < 20; digits++, power *= 10) {
        check_integer(power - 1);
        check_integer(power);
    }
    check_integer(UINT64_MAX);
    check_integer((uint64_t)INT64_MIN);
    for (int i = 0; i < 20000; i++)
        check_integer(random_of_any_length());
}

static void test_decimals(void)
{
    assert_formats(np_format_microseconds(at, 1767225600000040960, NPUPROF_ZEROS_ALL),
                   "1767225600000040.960");
    assert_formats(np_format_microseconds(at, 10000, NPUPROF_ZEROS_ONE), "10.0");
    assert_formats(np_format_microseconds(at, 10000, NPUPROF_ZEROS_NONE), "10");
    assert_formats(np_format_microseconds(at, -50, NPUPROF_ZEROS_NONE), "-0.05");
    assert_formats(np_format_microseconds(at, INT64_MIN, NPUPROF_ZEROS_ALL),
                   "-9223372036854775.808");
    assert_formats(np_format_real(at, 0.99951, 3, NPUPROF_ZEROS_ONE), "1.0");
    assert_formats(np_format_real(at, -0.0001, 3, NPUPROF_ZEROS_ONE), "0.0");
    assert_formats(np_format_real(at, 2.6, 0, NPUPROF_ZEROS_ALL), "3");
    assert_formats(np_format_real(at, -1e300, 3, NPUPROF_ZEROS_ALL), "-1.0000000000000001e+300");

    for (int i = 0; i < 20000; i++) {
        double value = g_test_rand_double_range(-1, 1) * pow(10, g_test_rand_int_range(-6, 18));
        int decimals = g_test_rand_int_range(0, 10);
        char text[NP_NUMBER_ROOM];
        *np_format_real(text, value, decimals, NPUPROF_ZEROS_ALL) = '\0';
        g_assert_cmpfloat(fabs(g_ascii_strtod(text, NULL) - value), <=,
                          0.500001 * pow(10, -decimals) + fabs(value) * 3e-16);
    }
}

static void check_significant(double value)
{
    for (int digits = 1; digits <= 17; digits++) {
        char expected[NP_NUMBER_ROOM];
        g_snprintf(expected, sizeof expected, "%.*g", digits, value);
        assert_formats(np_format_significant(at, value, digits), expected);
    }
}

static void test_significant(void)
{
    check_significant(0);
    check_significant(-0.0);
    for (int exponent = -6; exponent < 19; exponent++) {
        double power = pow(10, exponent);
        check_significant(nextafter(power, 0));
        check_significant(power);
        check_significant(nextafter(power, INFINITY));
    }
    /* Some of these lie exactly between two results. */
    for (int i = 0; i < 2000; i++)
        check_significant(i / 64.0);
    for (int i = 0; i < 5000; i++)
        check_significant(g_test_rand_double_range(-1, 1) * pow(10, g_test_rand_int_range(-6, 19)));
}

static void test_shortest(void)
{
    /* What Python's repr gives. */
    static const char *const cases[] = {"2.0",
                                        "32.660000000000004",
                                        "0.0001",
                                        "1e-05",
                                        "-0.125",
                                        "1e+16",
                                        "1234567890123456.0",
                                        "0.0",
                                        "0.1234567891",
                                        "64.12548828125",
                                        "-0.00048828125",
                                        "61440.00048828125",
                                        "524287.99951171875"};
    const npuprof_field field = {.style = NPUPROF_STYLE_SHORTEST};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_formats(np_format_number(at, npuprof_real(g_ascii_strtod(cases[i], NULL)),
                                        NPUPROF_TYPE_REAL, &field, 0),
                       cases[i]);
    for (int i = 0; i < 20000; i++) {
        double value = g_test_rand_int() / pow(10, g_test_rand_int_range(-9, 15));
        char text[NP_NUMBER_ROOM];
        *np_format_number(text, npuprof_real(value), NPUPROF_TYPE_REAL, &field, 0) = '\0';
        g_assert_cmpfloat(g_ascii_strtod(text, NULL), ==, value);
    }
}

static const char *const one_column[] = {"Name", NULL};

static void test_cells_stay_text(void)
{
    static const char *const cases[][2] = {
        {"Add", "Add"},
        {"", ""},
        {"a,b", "\"a,b\""},
        {"say \"hi\"", "\"say \"\"hi\"\"\""},
        {"=SUM(A1)", "\"'=SUM(A1)\""},
        {"  +1", "\"'  +1\""},
        {"-1", "\"'-1\""},
        {"@a", "\"'@a\""},
        {"\t=1", "\"?=1\""},
        {"two\nlines\033[2J", "\"two?lines?[2J\""},
        {"算子", "\"算子\""},
    };
    g_autoptr(NpOutput) output = np_output_in_memory();
    g_autoptr(GString) expected = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        np_csv_put_text(output, cases[i][0]);
        g_string_append_printf(expected, "%s,", cases[i][1]);
    }
    g_autofree char *longer_than_a_buffer = g_strnfill(700000, 'x');
    np_csv_put_examined(output, longer_than_a_buffer, np_csv_examine(longer_than_a_buffer), true,
                        false);
    g_string_append_printf(expected, "\"\"\"%s\"\"\",", longer_than_a_buffer);
    np_output_char(output, '\0');
    g_assert_cmpstr(output->buffer, ==, expected->str);
}

static void test_rows_past_a_million(void)
{
    g_autofree char *path = test_folder();
    g_autoptr(NpOutputFolder) folder = np_output_folder_new(path, NULL);
    g_assert_true(np_output_folder_claim_stamp(folder, NULL));
    np_csv_file_close(np_csv_file_new(folder, &(npuprof_file){.name = "empty"}, one_column, NULL));
    NpCsvFile *csv = np_csv_file_new(folder, &(npuprof_file){.name = "long"}, one_column, NULL);
    g_autoptr(NpOutput) lines = np_output_in_memory();
    for (unsigned row = 0; row < 1000002; row++) {
        np_output_unsigned(lines, row);
        np_output_char(lines, '\n');
    }
    np_csv_file_add(csv, lines->buffer, np_output_size(lines), 1000002);
    np_csv_file_rewrite(csv, one_column, "late");
    np_csv_file_close(csv);
    g_assert_true(np_output_folder_commit(folder, NULL));

    g_auto(GStrv) files = test_glob("%s/*", path);
    g_assert_cmpuint(g_strv_length(files), ==, 2);
    g_autofree char *first = test_read(files[0], NULL);
    g_autofree char *second = test_read(files[1], NULL);
    g_assert_true(g_str_has_prefix(first, "Name,Remark\n0,late\n") &&
                  g_str_has_suffix(first, "\n999999,late\n"));
    test_assert_contains(files[1], "/long_slice_1_");
    g_assert_cmpstr(second, ==, "Name,Remark\n1000000,late\n1000001,late\n");
}

static void test_files_appear_together_or_never(void)
{
    g_autofree char *path = test_folder();
    NpOutputFolder *folder = np_output_folder_new(path, NULL);
    np_output_close(np_output_open(folder, "good"));
    g_auto(GStrv) visible = test_glob("%s/*", path);
    g_assert_null(visible[0]);

    np_output_folder_fail(folder, "bad", "the disk is full");
    g_autoptr(GError) error = NULL;
    g_assert_false(np_output_folder_commit(folder, &error));
    test_assert_contains(error->message, "/bad: the disk is full");
    np_output_folder_free(folder);
    g_assert_no_errno(g_rmdir(path));
}

/* The first has ended, the second is still running, and a third must differ from both. */
static void test_each_export_has_its_own_stamp(void)
{
    g_autofree char *path = test_folder();
    NpOutputFolder *folders[3];
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        folders[i] = np_output_folder_new(path, NULL);
        g_assert_true(np_output_folder_claim_stamp(folders[i], NULL));
        g_autofree char *name = np_output_file_name(folders[i], "table", true, "csv");
        np_output_close(np_output_open(folders[i], name));
        if (i == 1)
            continue;
        g_assert_true(np_output_folder_commit(folders[i], NULL));
        np_output_folder_free(folders[i]);
    }
    g_assert_true(np_output_folder_commit(folders[1], NULL));
    np_output_folder_free(folders[1]);
    g_auto(GStrv) files = test_glob("%s/table_*.csv", path);
    g_auto(GStrv) hidden = test_glob("%s/.[a-z]*", path);
    g_assert_cmpuint(g_strv_length(files), ==, 3);
    g_assert_null(hidden[0]);
}

static void test_interrupt_leaves_nothing(void)
{
    g_autofree char *path = test_folder();
    pid_t child = fork();
    g_assert_no_errno(child);
    if (child == 0) {
        signal(SIGTERM, SIG_DFL);
        np_interrupt_guard_new();
        np_output_open(np_output_folder_new(path, NULL), "half");
        kill(getpid(), SIGTERM);
        for (;;)
            pause();
    }
    int status;
    g_assert_no_errno(waitpid(child, &status, 0));
    g_assert_cmpint(test_exit_status(status), ==, 128 + SIGTERM);
    g_assert_no_errno(g_rmdir(path));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/export/text/integers", test_integers);
    g_test_add_func("/export/text/decimals", test_decimals);
    g_test_add_func("/export/text/significant", test_significant);
    g_test_add_func("/export/text/shortest", test_shortest);
    g_test_add_func("/export/text/each-export-has-its-own-stamp",
                    test_each_export_has_its_own_stamp);
    g_test_add_func("/export/text/cells-stay-text", test_cells_stay_text);
    g_test_add_func("/export/text/rows-past-a-million", test_rows_past_a_million);
    g_test_add_func("/export/text/files-appear-together-or-never",
                    test_files_appear_together_or_never);
    g_test_add_func("/export/text/interrupt-leaves-nothing", test_interrupt_leaves_nothing);
    return g_test_run();
}
