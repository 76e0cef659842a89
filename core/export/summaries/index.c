#include "export/summaries/index.h"

#include <inttypes.h>

#include "base/error.h"
#include "export/summaries/find.h"
#include "table/row-set.h"

#define SPREADSHEET_NS 10000 /* 15 digits of a date in microseconds. */

void np_summary_complain(NpCapture *capture, const NpSummaryFile *file, uint64_t line, int column)
{
    np_completeness_counts(capture->completeness, file->name)->damaged++;
    if (column < 0)
        np_completeness_problem_in(capture->completeness, NP_PROBLEM_AT_PLACE,
                                   "%s, line %" PRIu64
                                   ": left out, since it lacks a time or does not fit the headings",
                                   file->name, line);
    else
        np_completeness_problem_in(
            capture->completeness, NP_PROBLEM_AT_PLACE,
            "%s, line %" PRIu64 ": '%.40s' in %s is no plain number, such as 1234.5", file->name,
            line, np_csv_text(file->csv, column), np_csv_heading(file->csv, (guint)column));
}

static void fill_unknown(npuprof_cell *row, size_t width)
{
    for (size_t i = 0; i < width; i++)
        row[i] = npuprof_unknown();
}

/* A file without the column is of one device. False if there are too many. */
static bool find_device(NpSummaryIndex *index, npuprof_cell cell, uint8_t *place)
{
    GArray *devices = index->devices;
    uint32_t id = npuprof_is_known(cell) ? (uint32_t)cell.integer
                  : devices->len > 0     ? g_array_index(devices, uint32_t, 0)
                                         : 0;
    guint i = 0;
    while (i < devices->len && g_array_index(devices, uint32_t, i) != id)
        i++;
    if (i == devices->len && i < NP_SUMMARY_DEVICES_MAX)
        g_array_append_val(devices, id);
    *place = (uint8_t)i;
    return i < NP_SUMMARY_DEVICES_MAX;
}

static bool is_rounded(const NpSummaryFile *file, npuprof_cell start)
{
    const char *text = np_csv_text(file->csv, file->start);
    return !npuprof_is_known(start) || (start.integer % SPREADSHEET_NS == 0 &&
                                        (strpbrk(text, "eE") || !g_str_has_suffix(text, ".000")));
}

/* npuprof's own summaries say so if their capture was simulated or incomplete. */
static void read_remark(NpCapture *capture, const NpSummaryFile *file)
{
    const char *remark = np_csv_text(file->csv, file->remark);
    if (remark && strstr(remark, "simulated"))
        capture->simulated = "simulated";
    if (remark && strstr(remark, "incomplete"))
        np_completeness_problem(capture->completeness, "%s: it is of an incomplete capture",
                                file->name);
}

/* Returns whether the start times are exact. Most of a file's are not once any were rounded. */
static bool add_lines(NpSummaryIndex *index, NpCapture *capture, bool is_operator)
{
    const NpSummaryFile *file = index->files->pdata[index->files->len - 1];
    guint first = index->lines->len, rounded = 0;
    for (NpCsvStatus status; (status = np_csv_next(file->csv)) != NP_CSV_END;) {
        npuprof_cell row[NP_TASK_WIDTH], duration = npuprof_unknown();
        fill_unknown(row, NP_TASK_WIDTH);
        int wrong = status == NP_CSV_ROW ? np_summary_file_read(file, NULL, row, &duration) : -1;
        npuprof_cell start = row[NP_TASK_START_NS];
        NpSummaryLine line = {.step = row[NP_TASK_STEP],
                              .offset = np_csv_offset(file->csv),
                              .line = (uint32_t)np_csv_line(file->csv),
                              .file = (uint16_t)(index->files->len - 1),
                              .is_operator = is_operator};
        if (wrong >= 0 || !npuprof_is_known(duration) ||
            (file->start >= 0 && !npuprof_is_known(start)) ||
            !find_device(index, row[NP_TASK_DEVICE], &line.device)) {
            np_summary_complain(capture, file, line.line, wrong);
            continue;
        }
        if (index->lines->len == 0)
            read_remark(capture, file);
        if (is_operator && npuprof_is_known(row[NP_TASK_DEVICE]))
            capture->lacks &= ~(unsigned)NP_LACKS_DEVICE_IDS;
        rounded += is_rounded(file, start);
        line.span.start_ns = npuprof_is_known(start) ? start.integer : 0;
        line.span.end_ns = line.span.start_ns + duration.integer;
        g_array_append_val(index->lines, line);
    }
    return 2 * rounded <= index->lines->len - first;
}

/* Adds the tasks of task_time. Without that file the report says less, but nothing untrue. */
static void add_other_tasks(NpSummaryIndex *index, NpCapture *capture)
{
    g_autoptr(GPtrArray) paths = np_summary_files(capture->path, "task_time");
    guint first = index->lines->len;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) error = NULL;
        NpSummaryFile *file = np_summary_file_open(paths->pdata[i], "task_time",
                                                   &np_core_tables[NP_TABLE_TASKS], &error);
        if (file)
            g_ptr_array_add(index->files, file);
        if (!file || !add_lines(index, capture, false)) {
            g_array_set_size(index->lines, first);
            np_completeness_note(capture->completeness, "task_time is left out: %s",
                                 file ? "its times are rounded" : error->message);
            return;
        }
    }
    if (index->lines->len > first)
        capture->lacks &= ~(unsigned)NP_LACKS_OTHER_TASKS;
}

/* A step's reductions make its line longer than others, so the width is not checked. */
static void add_traced_steps(NpSummaryIndex *index, const char *path)
{
    NpSummaryFile *file =
        np_summary_file_open(path, "step_trace", &np_core_tables[NP_TABLE_STEPS], NULL);
    while (file && np_csv_next(file->csv) != NP_CSV_END) {
        NpSummaryStep step;
        npuprof_cell *cells = step.cells, duration;
        uint8_t device;
        fill_unknown(cells, NP_STEP_WIDTH);
        np_summary_file_read(file, NULL, cells, &duration);
        if (!npuprof_is_known(duration) || !npuprof_is_known(cells[NP_STEP_END_NS]) ||
            !npuprof_is_known(cells[NP_STEP_ID]) ||
            !find_device(index, cells[NP_STEP_DEVICE], &device))
            continue;
        cells[NP_STEP_START_NS].integer = cells[NP_STEP_END_NS].integer - duration.integer;
        cells[NP_STEP_DEVICE].integer = g_array_index(index->devices, uint32_t, device);
        g_array_append_val(index->steps, step);
    }
    g_clear_pointer(&file, np_summary_file_free);
}

typedef struct {
    int64_t device, id;
    NpSpan span;
} NumberedStep;

/* Adds the steps in the column Step Id. Each begins where the device's step before it ends. */
static void add_numbered_steps(NpSummaryIndex *index)
{
    g_auto(NpRowSet) steps = np_row_set(sizeof(NumberedStep), offsetof(NumberedStep, span));
    for (guint i = 0; i < index->lines->len; i++) {
        const NpSummaryLine *line = &g_array_index(index->lines, NpSummaryLine, i);
        if (!npuprof_is_known(line->step))
            continue;
        NumberedStep *step = np_row_set_get(&steps, (int64_t[]){line->device, line->step.integer});
        step->span.start_ns = step->span.end_ns ? step->span.start_ns : line->span.start_ns;
        step->span.end_ns = MAX(step->span.end_ns, line->span.end_ns);
    }
    for (guint i = 0; i < steps.rows->len; i++) {
        const NumberedStep *found = &g_array_index(steps.rows, NumberedStep, i);
        const NumberedStep *before =
            np_row_set_lookup(&steps, (int64_t[]){found->device, found->id - 1});
        NpSummaryStep step;
        fill_unknown(step.cells, NP_STEP_WIDTH);
        step.cells[NP_STEP_START_NS].integer =
            before ? MIN(before->span.end_ns, found->span.start_ns) : found->span.start_ns;
        step.cells[NP_STEP_END_NS].integer = found->span.end_ns;
        step.cells[NP_STEP_DEVICE].integer = g_array_index(index->devices, uint32_t, found->device);
        step.cells[NP_STEP_ID].integer = found->id;
        g_array_append_val(index->steps, step);
    }
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_start(const void *left, const void *right)
{
    const NpSummaryLine *a = left, *b = right;
    int order = compare(a->span.start_ns, b->span.start_ns);
    order = order ? order : compare(a->device, b->device);
    return order ? order : compare(a->span.end_ns, b->span.end_ns);
}

static int by_end(const void *a, const void *b)
{
    return compare(((const NpSummaryStep *)a)->cells[NP_STEP_END_NS].integer,
                   ((const NpSummaryStep *)b)->cells[NP_STEP_END_NS].integer);
}

/* The tables need some start. These are never shown, since the capture is marked. */
static void lay_end_to_end(GArray *lines)
{
    int64_t ns = 0;
    for (guint i = 0; i < lines->len; i++) {
        NpSpan *span = &g_array_index(lines, NpSummaryLine, i).span;
        *span = (NpSpan){ns, ns + (span->end_ns - span->start_ns)};
        ns = span->end_ns % (INT64_MAX / 2);
    }
}

static void add_times(NpSummaryIndex *index, NpCapture *capture)
{
    add_other_tasks(index, capture);
    g_array_sort(index->lines, by_start);
    add_numbered_steps(index);
    g_autoptr(GPtrArray) traces = np_summary_files(capture->path, "step_trace");
    for (guint i = 0, numbered = index->steps->len; i < traces->len && numbered == 0; i++)
        add_traced_steps(index, traces->pdata[i]);
    g_array_sort(index->steps, by_end);
}

gboolean np_summary_index_read(NpSummaryIndex *index, NpCapture *capture, GError **error)
{
    *index = (NpSummaryIndex){g_ptr_array_new_with_free_func((GDestroyNotify)np_summary_file_free),
                              g_array_new(FALSE, FALSE, sizeof(NpSummaryLine)),
                              g_array_new(FALSE, FALSE, sizeof(NpSummaryStep)),
                              g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    capture->lacks = NP_LACKS_RECORDS | NP_LACKS_OTHER_TASKS | NP_LACKS_DEVICE_IDS;
    g_autoptr(GPtrArray) paths = np_operator_summary_files(capture->path);
    for (guint i = 0; i < paths->len; i++) {
        NpSummaryFile *file = np_summary_file_open(paths->pdata[i], "op_summary",
                                                   &np_core_tables[NP_TABLE_TASKS], error);
        if (!file)
            return FALSE;
        g_ptr_array_add(index->files, file);
        if (!add_lines(index, capture, true))
            capture->lacks |= NP_LACKS_START_TIMES;
    }
    const GPtrArray *problems = capture->completeness->problems;
    if (index->lines->len == 0)
        return np_fail(error, NP_ERROR_INVALID, "%s holds no operator%s%s", capture->path,
                       problems->len > 0 ? " that can be read: " : "",
                       problems->len > 0 ? (char *)problems->pdata[0] : "");
    if (capture->lacks & NP_LACKS_START_TIMES)
        lay_end_to_end(index->lines);
    else
        add_times(index, capture);
    capture->start_ns = g_array_index(index->lines, NpSummaryLine, 0).span.start_ns;
    for (guint i = 0; i < index->lines->len; i++)
        capture->end_ns =
            MAX(capture->end_ns, g_array_index(index->lines, NpSummaryLine, i).span.end_ns);
    return TRUE;
}

void np_summary_index_clear(NpSummaryIndex *index)
{
    g_ptr_array_unref(index->files);
    g_array_unref(index->lines);
    g_array_unref(index->steps);
    g_array_unref(index->devices);
}
