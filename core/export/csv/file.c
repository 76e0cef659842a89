#include "export/csv/file.h"

#include <errno.h>
#include <stdlib.h>

#include "export/csv/cell.h"

/* Spreadsheets stop a little above this. */
#define LINES_IN_PART 1000000

struct NpCsvFile {
    NpOutputFolder *folder;
    char *name;
    bool stamped, python;
    GStrv headings;
    char *remark;
    NpOutput *output; /* NULL until a part has a line. */
    uint64_t lines;
    uint64_t lines_in_part;
};

NpCsvFile *np_csv_file_new(NpOutputFolder *folder, const npuprof_file *declared,
                           const char *const *headings, const char *remark)
{
    NpCsvFile *file = g_new(NpCsvFile, 1);
    *file = (NpCsvFile){
        .folder = folder,
        .name = g_strdup(declared->name),
        .stamped = !(declared->flags & NPUPROF_FILE_UNSTAMPED),
        .python = declared->flags & NPUPROF_FILE_PYTHON_CSV,
        .headings = g_strdupv((char **)headings),
        .remark = g_strdup(remark),
    };
    file->lines_in_part = file->stamped && !file->python ? LINES_IN_PART : UINT64_MAX;
    return file;
}

static char *part_name(const NpCsvFile *file, uint64_t part)
{
    g_autofree char *name = part ? g_strdup_printf("%s_slice_%" G_GUINT64_FORMAT, file->name, part)
                                 : g_strdup(file->name);
    return np_output_file_name(file->folder, name, file->stamped, "csv");
}

static void open_part(NpCsvFile *file, uint64_t part)
{
    g_autofree char *name = part_name(file, part);
    g_autofree char *ending = np_csv_ending(file->remark ? "Remark" : NULL, file->python);
    file->output = np_output_open(file->folder, name);
    for (char **heading = file->headings; *heading; heading++)
        np_csv_put_text(file->output, *heading);
    np_csv_end_line(file->output, ending, strlen(ending));
}

void np_csv_file_add(NpCsvFile *file, const char *lines, size_t size, size_t count)
{
    while (count > 0) {
        if (!file->output)
            open_part(file, file->lines / file->lines_in_part);
        size_t fitting = MIN(count, file->lines_in_part - file->lines % file->lines_in_part);
        /* A file that has parts has no line break inside a cell. */
        const char *end = fitting == count ? lines + size : lines;
        for (size_t i = 0; fitting < count && i < fitting; i++)
            end = (const char *)rawmemchr(end, '\n') + 1;
        np_output_bytes(file->output, lines, (size_t)(end - lines));
        size -= (size_t)(end - lines);
        lines = end;
        count -= fitting;
        file->lines += fitting;
        if (file->lines % file->lines_in_part == 0)
            g_clear_pointer(&file->output, np_output_close);
    }
}

/* `ending` and `commas` are those of the lines as they were written. */
static void copy_lines(NpCsvFile *file, FILE *old, size_t old_ending, size_t old_commas)
{
    g_autofree char *ending = np_csv_ending(file->remark, file->python);
    size_t wanted = g_strv_length(file->headings) - 1 + old_commas, commas = 0, room = 0;
    bool in_quotes = false;
    char *line = NULL;
    ssize_t size = getline(&line, &room, old); /* The headings. */
    while (size > 0 && (size = getline(&line, &room, old)) > 0) {
        for (ssize_t i = 0; i < size; i++) {
            in_quotes ^= line[i] == '"';
            commas += line[i] == ',' && !in_quotes;
        }
        np_output_bytes(file->output, line,
                        (size_t)size - (in_quotes ? 0 : MIN(old_ending, (size_t)size)));
        if (in_quotes)
            continue;
        for (; commas < wanted; commas++)
            np_output_text(file->output, file->python ? "," : ",N/A");
        np_output_text(file->output, ending);
        commas = 0;
    }
    if (ferror(old))
        np_output_folder_fail(file->folder, file->output->name, g_strerror(errno));
    free(line);
}

void np_csv_file_rewrite(NpCsvFile *file, const char *const *headings, const char *remark)
{
    g_autofree char *old_ending = np_csv_ending(file->remark, file->python);
    size_t old_commas = file->remark != NULL;
    g_clear_pointer(&file->output, np_output_close);
    g_strfreev(file->headings);
    g_free(file->remark);
    file->headings = g_strdupv((char **)headings);
    file->remark = g_strdup(remark);
    for (uint64_t part = 0; file->lines && part <= (file->lines - 1) / file->lines_in_part;
         part++) {
        g_autofree char *name = part_name(file, part);
        FILE *old = np_output_folder_take_back(file->folder, name);
        if (!old)
            return;
        open_part(file, part);
        copy_lines(file, old, strlen(old_ending), old_commas);
        g_clear_pointer(&file->output, np_output_close);
        fclose(old);
    }
}

void np_csv_file_close(NpCsvFile *file)
{
    g_clear_pointer(&file->output, np_output_close);
    g_strfreev(file->headings);
    g_free(file->remark);
    g_free(file->name);
    g_free(file);
}
