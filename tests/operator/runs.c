#include "runs.h"

#include "base/strv.h"
#include "operator/folder.h"

#include <fcntl.h>
#include <npuprof/bytes.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_words(GPtrArray *builder, const char *text)
{
    g_auto(GStrv) words = NULL;
    if (text && *text) {
        g_assert_true(g_shell_parse_argv(text, NULL, &words, NULL));
        np_strv_addv(builder, (const char **)words);
    }
}

OpRun op_run_with(const OpOptions *options)
{
    OpRun op = {.output = test_folder()};
    g_autofree char *npuprof = test_installed("bin/npuprof");
    g_autofree char *sample = test_installed("lib/npuprof/sim/sample-kernels");
    g_autoptr(GPtrArray) builder = np_strv_new();
    np_strv_add(builder, npuprof, "op", "-o", op.output, "--sim", options->soc, "--clear-l2=off",
                "--warm-up=0");
    add_words(builder, options->flags);
    np_strv_add(builder, "--", options->job ? JOB_HOST : sample);
    add_words(builder, options->job);
    g_auto(GStrv) argv = np_strv_end(builder);

    g_autofree char *log = g_build_filename(op.output, "log", NULL);
    g_autofree char *log_setting = g_strconcat("NPUPROF_SIM_LOG=", log, NULL);
    g_autofree char *faults = g_strconcat("NPUPROF_SIM_FAULTS=", options->faults, NULL);
    op.run = test_run((const char *[]){log_setting, faults, options->setting, NULL},
                      (const char *const *)argv);
    if (!g_file_get_contents(log, &op.log, NULL, NULL))
        op.log = g_strdup("");
    g_auto(GStrv) folders = test_glob("%s/OPPROF_*", op.output);
    op.folder = g_strdup(folders[0]);
    return op;
}

void op_run_clear(OpRun *op)
{
    test_run_clear(&op->run);
    g_free(op->output);
    g_free(op->folder);
    g_free(op->log);
}

char *op_launches(const OpRun *op)
{
    g_auto(GStrv) launches = np_op_folder_launches(op->folder);
    GString *list = g_string_new(NULL);
    for (char **launch = launches; *launch; launch++) {
        const char *relative = *launch + strlen(op->folder);
        g_string_append_printf(list, "%s%s", list->len ? " " : "", *relative ? relative + 1 : ".");
    }
    return g_string_free(list, FALSE);
}

unsigned op_count(const char *text, const char *part)
{
    unsigned count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

FrameUsage op_frame_usage(const OpRun *op, const char *name, unsigned most_frames_in_file)
{
    FrameUsage usage = {0};
    g_auto(GStrv) paths = test_glob("%s/dump/%s.*", op->folder, name);
    for (; paths[usage.files]; usage.files++) {
        g_autofree char *path = g_strdup_printf("%s/dump/%s.%u", op->folder, name, usage.files);
        int fd = open(path, O_RDONLY);
        struct stat status;
        g_assert_cmpint(fstat(fd, &status), ==, 0);
        g_assert_cmpint(status.st_size % FRAME_SIZE, ==, 0);
        g_assert_cmpint(status.st_size / FRAME_SIZE, <=, most_frames_in_file);
        for (off_t at = 0; at < status.st_size; at += FRAME_SIZE, usage.frames++) {
            char header[8];
            g_assert_cmpint(pread(fd, header, sizeof header, at), ==, sizeof header);
            g_assert_cmpuint(npuprof_u16(header, 0), <, 6);
            g_assert_cmpuint(npuprof_u16(header, 2), <, 3);
            g_assert_cmpuint(npuprof_u32(header, 4), >, 0);
            g_assert_cmpuint(npuprof_u32(header, 4), <=, FRAME_SIZE - sizeof header);
            usage.payload += npuprof_u32(header, 4);
        }
        usage.on_disk += (uint64_t)status.st_blocks * 512;
        usage.allowed += (uint64_t)(status.st_size / FRAME_SIZE * status.st_blksize);
        close(fd);
    }
    usage.allowed += usage.payload * 11 / 10;
    return usage;
}

/* Every line ends with a comma. */
static GStrv cells_of(char *line)
{
    g_assert_true(g_str_has_suffix(line, ","));
    line[strlen(line) - 1] = '\0';
    return g_strsplit(line, ",", -1);
}

Table *table_read(const char *folder, const char *launch, const char *name)
{
    g_autofree char *path = test_glob_one("%s/%s/%s[._]*sv", folder, launch, name);
    g_autofree char *text = test_read(path, NULL);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    Table *table = g_new(Table, 1);
    *table =
        (Table){cells_of(lines[0]), g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev)};
    for (char **line = lines + 1; *line; line++) {
        GStrv cells = cells_of(*line);
        g_assert_cmpuint(g_strv_length(cells), ==, g_strv_length(table->headings));
        g_ptr_array_add(table->rows, cells);
    }
    return table;
}

void table_free(Table *table)
{
    g_strfreev(table->headings);
    g_ptr_array_unref(table->rows);
    g_free(table);
}

const char *table_cell(const Table *table, unsigned row, const char *heading)
{
    g_assert_cmpuint(row, <, table->rows->len);
    for (size_t column = 0; table->headings[column]; column++)
        if (g_str_equal(table->headings[column], heading))
            return ((char **)table->rows->pdata[row])[column];
    return NULL;
}

double table_number(const Table *table, unsigned row, const char *heading)
{
    const char *cell = table_cell(table, row, heading);
    g_assert_nonnull(cell);
    char *end;
    double number = g_ascii_strtod(cell, &end);
    g_assert_cmpstr(end, ==, "");
    return number;
}
