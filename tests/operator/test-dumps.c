/* Exporting dumps: ours, foreign ones and damaged ones; and reading kernels' images. */
#include "runs.h"

#include "export/operator/export.h"
#include "replay/image.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_SIZE 128

static OpRun record_cube_kernel(void)
{
    OpRun op = op_run(CHIP_910B, "--kernel-name=matmul_cube");
    test_assert_status(op.run, 0);
    return op;
}

static char *dump_file(const OpRun *op, const char *name)
{
    return g_build_filename(op->folder, "dump", name, NULL);
}

static void remove_file(const OpRun *op, const char *name)
{
    g_autofree char *path = dump_file(op, name);
    g_assert_cmpint(unlink(path), ==, 0);
}

static void cut_file(const OpRun *op, const char *name, off_t size)
{
    g_autofree char *path = dump_file(op, name);
    g_assert_cmpint(truncate(path, size), ==, 0);
}

static void overwrite(const char *path, off_t offset, const void *bytes, size_t size)
{
    int fd = open(path, O_WRONLY);
    g_assert_cmpint(pwrite(fd, bytes, size, offset), ==, (ssize_t)size);
    close(fd);
}

/* Exports elsewhere, and returns that folder. */
static char *export_expecting(const OpRun *op, int status, const char *message)
{
    char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", op->folder, "-o", output);
    test_assert_status(run, status);
    test_assert_contains(run.err, message);
    return output;
}

static void assert_same_file(const char *first, const char *second, const char *name)
{
    g_autofree char *first_path = g_build_filename(first, name, NULL);
    g_autofree char *second_path = g_build_filename(second, name, NULL);
    g_autofree char *first_text = test_read(first_path, NULL);
    g_autofree char *second_text = test_read(second_path, NULL);
    g_assert_cmpstr(first_text, ==, second_text);
}

/* Without our record, the default set reads as a dump of the vendor's current release. */
static void test_as_a_foreign_dump(void)
{
    g_auto(OpRun) op = record_cube_kernel();
    remove_file(&op, "replay.ini");
    g_autofree char *copied = export_expecting(&op, 0, "");
    assert_same_file(op.folder, copied, "PipeUtilization.csv");
    assert_same_file(op.folder, copied, "Memory.csv");

    g_auto(TestRun) damage = test_script(op.folder, "sed -i '3s/,[0-9]*\\./,x./' Memory.csv");
    test_assert_status(damage, 0);
    g_free(export_expecting(&op, 3, "Memory.csv:3: aic_time(us) is 'x."));

    g_auto(TestRun) removal = test_script(op.folder, "rm *.csv");
    test_assert_status(removal, 0);
    g_autofree char *computed = export_expecting(&op, 0, "");
    assert_same_file(copied, computed, "PipeUtilization.csv");
    assert_same_file(copied, computed, "Memory.csv");

    remove_file(&op, "DeviceProf10.bin");
    g_autofree char *fewer = export_expecting(&op, 3, "no known pass table fits its 9 passes");
    g_free(test_glob_one("%s/*", fewer));
}

static void test_many_launches(void)
{
    g_auto(OpRun) op =
        op_run(CHIP_950, "--aic-metrics=MemoryUB --launch-count=22", "repeated 22 1");
    test_assert_status(op.run, 0);
    test_assert_contains(op.run.out, "/repeated/19\n2 more launches are exported");
    g_autofree char *output = test_folder();
    for (int round = 0; round < 2; round++) {
        g_auto(TestRun) run = test_npuprof("export", op.output, "-o", output);
        test_assert_status(run, 0);
    }
    g_autofree char *file = test_glob_one("%s/repeated/21/MemoryUB*", output);
    g_assert_true(g_regex_match_simple("/MemoryUB_[0-9]{17}\\.csv$", file, 0, 0));

    g_autofree char *launch = g_build_filename(op.folder, "repeated/21", NULL);
    g_auto(TestRun) one = test_npuprof("export", launch, "-o", output);
    test_assert_status(one, 0);
    test_assert_contains(one.out, "repeated: vector kernel, 1 block, ");
}

static void test_damaged_record(void)
{
    static const char zeros[RECORD_SIZE];
    g_auto(OpRun) op = record_cube_kernel();
    g_autofree char *path = dump_file(&op, "DeviceProf5.bin");
    overwrite(path, RECORD_SIZE, zeros, sizeof zeros);
    g_autofree char *output = export_expecting(&op, 3, "DeviceProf5.bin: 128 bytes at offset 128");

    /* Only that block's values from that pass are lost. */
    assert_same_file(op.folder, output, "Memory.csv");
    g_autoptr(Table) sound = table_read(op.folder, ".", "MemoryL0");
    g_autoptr(Table) damaged = table_read(output, ".", "MemoryL0");
    unsigned lost = 0;
    for (unsigned row = 0; row < sound->rows->len; row++) {
        const char *cell = table_cell(damaged, row, "aic_l0a_read_bw(GB/s)");
        if (g_str_equal(cell, "NA"))
            lost++;
        else
            g_assert_cmpstr(cell, ==, table_cell(sound, row, "aic_l0a_read_bw(GB/s)"));
    }
    g_assert_cmpuint(lost, ==, 1);
}

static void test_cut_and_missing_files(void)
{
    g_auto(OpRun) op = record_cube_kernel();
    cut_file(&op, "DeviceProf3.bin", 4 * RECORD_SIZE - 10);
    g_free(export_expecting(&op, 3, "DeviceProf3.bin: 118 bytes at offset 384"));
    remove_file(&op, "DeviceProf2.bin");
    g_free(export_expecting(&op, 3, "pass 2 is missing: there is no usable DeviceProf2.bin"));
    cut_file(&op, "L2Cache.bin", 71);
    g_free(export_expecting(&op, 3, "there is no L2Cache.bin of 72 bytes"));
    cut_file(&op, "duration.bin", 64);
    g_autofree char *untimed = export_expecting(&op, 3, "the duration is unknown");
    g_autoptr(Table) basic = table_read(untimed, ".", "OpBasicInfo");
    g_assert_cmpstr(table_cell(basic, 0, "Task Duration(us)"), ==, "NA");
    assert_same_file(op.folder, untimed, "MemoryL0.csv");

    /* The record still names the chip, though not its clock. */
    remove_file(&op, "op_basic_info.txt");
    g_autofree char *unnamed = export_expecting(&op, 3, "op_basic_info.txt is missing");
    g_autoptr(Table) l0 = table_read(unnamed, ".", "MemoryL0");
    g_assert_cmpstr(table_cell(l0, 0, "aic_total_cycles"), ==, "60000");
    g_assert_cmpstr(table_cell(l0, 0, "aic_time(us)"), ==, "NA");
}

static void test_cut_record_of_events(void)
{
    g_auto(OpRun) op = record_cube_kernel();
    cut_file(&op, "replay.ini", 400);
    g_autofree char *output = export_expecting(&op, 3, "replay.ini");
    g_free(test_glob_one("%s/*", output));
}

static void test_format_of_the_record(void)
{
    g_auto(OpRun) op = record_cube_kernel();
    g_autofree char *path = dump_file(&op, "replay.ini");
    const off_t digit = (off_t)strlen("[replay]\nformat = ");
    overwrite(path, digit, "2", 1);
    g_autofree char *output = export_expecting(
        &op, 3, "replay.ini:2: the dump has format 2, and this npuprof reads format 1");
    g_free(test_glob_one("%s/*", output));
    g_autoptr(Table) basic = table_read(output, ".", "OpBasicInfo");
    g_assert_cmpstr(table_cell(basic, 0, "Op Name"), ==, "matmul_cube");
    overwrite(path, (off_t)strlen("[replay]\n"), ";", 1);
    g_free(export_expecting(&op, 3, "the first key must be format"));
}

static void test_files_past_the_limits(void)
{
    g_auto(OpRun) op = record_cube_kernel();
    cut_file(&op, "DeviceProf1.bin", (off_t)1 << 36);
    g_free(export_expecting(&op, 3, "DeviceProf1.bin is not a file of at most"));
    g_autofree char *path = dump_file(&op, "duration.bin");
    remove_file(&op, "duration.bin");
    g_assert_cmpint(mkfifo(path, 0600), ==, 0);
    g_free(export_expecting(&op, 3, "duration.bin is not a file"));
}

static void test_wrong_pass_tables(void)
{
    static const char *const cases[][2] = {
        {"[pass.2]\naic = 1\n", "passes.ini:2: [pass.1] must come first"},
        {"[pass.13]\naic = 1\n", "'13' is not a pass from 1 to 12"},
        {"[pass.1]\ncube = 1\n", "a pass has the keys aic and aiv"},
        {"[pass.1]\naic = 1\n[pass.1]\naic = 2\n", "passes.ini:4: [pass.1] has aic twice"},
        {"[pass.1]\naic = 1 x\n", "'1 x' is not a list of up to"},
        {"[pass.1]\naiv = 1 2 3 4 5 6 7 8 9\n", "has 9 aiv events, but the chip has 8 slots"},
        {"[passes]\ncycles_from = 2\n[pass.1]\naic = 1\n", "cycles_from is 2"},
        {"", "there is no [pass.1]"},
    };
    g_autofree char *folder = test_folder();
    g_autofree char *flag = g_strdup_printf("--pass-table='%s/passes.ini'", folder);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_true(np_dump_write(folder, "passes.ini", cases[i][0], strlen(cases[i][0]), NULL));
        g_auto(OpRun) op = op_run(CHIP_910B, flag);
        test_assert_status(op.run, 1);
        test_assert_contains(op.run.err, cases[i][1]);
    }
}

static void scramble(const char *path)
{
    gsize size;
    struct stat status;
    g_assert_cmpint(stat(path, &status), ==, 0);
    size = MIN((gsize)status.st_size, 1024);
    for (int hits = g_test_rand_int_range(1, 4); size && hits > 0; hits--)
        overwrite(path, g_test_rand_int_range(0, (gint32)size), &(char){(char)g_test_rand_int()},
                  1);
}

/* Damage piles up from round to round. Whatever it is, the basic facts are written. */
static void test_random_damage(const void *soc)
{
    g_auto(OpRun) op =
        op_run(soc, g_str_equal(soc, CHIP_950) ? "--kernel-name=attention "
                                                 "--aic-metrics=Default,PcSampling,PipeTimeline"
                                               : "--kernel-name=attention");
    test_assert_status(op.run, 0);
    g_autoptr(NpRegistry) plugins = np_registry_new(NULL);
    g_auto(GStrv) files = test_glob("%s/dump/*", op.folder);
    for (int round = 0; round < (g_test_thorough() ? 2000 : 40); round++) {
        g_autoptr(GString) results = g_string_new(NULL);
        g_autoptr(GString) problems = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        scramble(files[g_test_rand_int_range(0, (gint32)g_strv_length(files))]);
        np_export_operator_folder(op.folder, NULL, &(NpOperatorReaderOptions){plugins}, results,
                                  problems, &error);
        g_assert_no_error(error);
        test_assert_contains(results->str, "  Imbalance  ");
        g_assert_true(g_utf8_validate(results->str, -1, NULL));
        g_assert_true(g_utf8_validate(problems->str, -1, NULL));
        g_assert_null(strchr(results->str, '\033'));
    }
}

#define NAMES "\0Attr_Section_Lcal\0.ascend.meta.k_12_mix_aiv\0k_12_mix_aiv\0k_112\0data_2"

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[5];
    Elf64_Sym symbols[3];
    uint32_t attributes[4];
    char names[sizeof NAMES];
} Image;

#define PART(member) .sh_offset = offsetof(Image, member), .sh_size = sizeof((Image *)0)->member

static const Image image = {
    {ELFMAG "\2", .e_shoff = offsetof(Image, sections), .e_shnum = 5, .e_shstrndx = 1},
    {{0},
     {.sh_type = SHT_STRTAB, PART(names)},
     {.sh_type = SHT_SYMTAB, PART(symbols), .sh_link = 1},
     {.sh_name = 1},
     {.sh_name = 19, PART(attributes)}},
    {{45, STT_FUNC}, {58, STT_FUNC}, {64, STT_OBJECT}},
    {4 << 16 | 1, 9, 4 << 16 | 12, 3},
    NAMES,
};

static void test_kernel_image(void)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(&image, sizeof image);
    g_autofree char *name = np_image_kernel_name(bytes, 12);
    g_assert_cmpstr(name, ==, "k_12_mix_aiv");
    g_assert_null(np_image_kernel_name(bytes, 2));
    g_assert_true(np_image_is_lccl(bytes));
    g_assert_true(np_image_has_simt(bytes, name));
    g_assert_false(np_image_has_simt(bytes, "k_112"));

    for (int round = 0; round < 5000; round++) {
        size_t size = round % 4 ? sizeof image : (size_t)g_test_rand_int_range(1, sizeof image);
        guint8 *copy = g_memdup(&image, size);
        for (int hit = 0; hit < 4; hit++)
            copy[g_test_rand_int_range(0, (gint32)size)] = (guint8)g_test_rand_int();
        g_autoptr(GBytes) damaged = g_bytes_new_take(copy, size);
        g_autofree char *found = np_image_kernel_name(damaged, 12);
        g_assert_true(!found || strstr(found, "_12"));
        np_image_is_lccl(damaged);
        np_image_has_simt(damaged, name);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/dumps/as-a-foreign-dump", test_as_a_foreign_dump);
    g_test_add_func("/dumps/many-launches", test_many_launches);
    g_test_add_func("/dumps/damaged-record", test_damaged_record);
    g_test_add_func("/dumps/cut-and-missing-files", test_cut_and_missing_files);
    g_test_add_func("/dumps/cut-record-of-events", test_cut_record_of_events);
    g_test_add_func("/dumps/format-of-the-record", test_format_of_the_record);
    g_test_add_func("/dumps/files-past-the-limits", test_files_past_the_limits);
    g_test_add_func("/dumps/wrong-pass-tables", test_wrong_pass_tables);
    g_test_add_data_func("/dumps/random-damage/310p", CHIP_310P, test_random_damage);
    g_test_add_data_func("/dumps/random-damage/910b", CHIP_910B, test_random_damage);
    g_test_add_data_func("/dumps/random-damage/950", CHIP_950, test_random_damage);
    g_test_add_func("/dumps/kernel-image", test_kernel_image);
    return g_test_run();
}
