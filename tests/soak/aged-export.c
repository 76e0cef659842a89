#include "soak/aged-export.h"

#include "soak/job.h"
#include "support/support.h"

enum {
    /* The simulator's: a kernel takes its cycles at this clock, and a fixed time besides. */
    CORE_MHZ = 1800,
    SETUP_NS = 400,
    ROUNDING_NS = 40, /* Two ticks of the device's counter. */
    NO_OP = -1,
};

typedef struct {
    size_t name, type, duration, cycles;
} Columns;

typedef struct {
    uint64_t kernels;
    uint64_t unbroken; /* The last kernels that have names and counters and follow each other. */
    int last_op;
} RowCounts;

static size_t column_of(char *const *headings, const char *heading)
{
    for (size_t i = 0; headings[i]; i++)
        if (g_str_equal(headings[i], heading))
            return i;
    g_error("op_summary has no column %s", heading);
}

/* Each stream ages by itself, so the oldest kernels may lack a name or counters. None is wrong. */
static void check_row(RowCounts *counts, const Columns *columns, char *const *cells)
{
    if (g_str_equal(cells[columns->type], "COMMUNICATION"))
        return;
    counts->kernels++;
    int op = g_str_has_prefix(cells[columns->name], "op_")
                 ? (int)g_ascii_strtoll(cells[columns->name] + strlen("op_"), NULL, 10)
                 : NO_OP;
    uint64_t cycles = g_ascii_strtoull(cells[columns->cycles], NULL, 10);
    if (op != NO_OP) {
        double duration_ns = g_ascii_strtod(cells[columns->duration], NULL) * 1000;
        g_assert_cmpfloat_with_epsilon(duration_ns, SETUP_NS + soak_cycles(op) * 1000.0 / CORE_MHZ,
                                       ROUNDING_NS);
        g_assert_true(cycles == 0 || cycles == soak_cycles(op));
    }
    if (op == NO_OP || cycles == 0)
        counts->unbroken = 0;
    else
        counts->unbroken = op == (counts->last_op + 1) % SOAK_OPS ? counts->unbroken + 1 : 1;
    counts->last_op = op;
}

static RowCounts check_op_summary(const char *path)
{
    g_autofree char *text = test_read(path, NULL);
    char *rest = g_strchomp(text);
    g_auto(GStrv) headings = g_strsplit(strsep(&rest, "\n"), ",", 0);
    const Columns columns = {column_of(headings, "Op Name"), column_of(headings, "Task Type"),
                             column_of(headings, "Task Duration(us)"),
                             column_of(headings, "aiv_total_cycles")};
    RowCounts counts = {0};
    while (rest) {
        g_auto(GStrv) cells = g_strsplit(strsep(&rest, "\n"), ",", 0);
        g_assert_cmpuint(g_strv_length(cells), ==, g_strv_length(headings));
        check_row(&counts, &columns, cells);
    }
    return counts;
}

void check_aged_export(const char *capture)
{
    g_autofree char *output = test_folder();
    g_auto(TestRun) run = test_npuprof("export", capture, "-o", output, "--only", "summary");
    g_test_message("%s%s", run.out, run.err);
    test_assert_status(run, 0);
    test_assert_contains(run.err, "were deleted to hold the storage limit");
    g_assert_null(strstr(run.err, "dropped"));
    g_assert_null(strstr(run.err, "damaged"));

    g_autofree char *path = test_glob_one("%s/op_summary_*.csv", output);
    RowCounts counts = check_op_summary(path);
    g_test_message("of %" G_GUINT64_FORMAT " kernels, the last %" G_GUINT64_FORMAT " are whole",
                   counts.kernels, counts.unbroken);
    g_assert_cmpint(counts.last_op, ==, SOAK_OPS - 1);
    g_assert_cmpuint(counts.unbroken, >, counts.kernels * 3 / 4);
}
