/* The table of --query=on: a row for each folder of a capture and each model that ran there. */
#include "analysis/reading.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/strv.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/msprof/msprof.h"
#include "config/settings.h"
#include "table/time.h"

#include <stdio.h>

enum {
    LONGEST_SHOWN = 5,
    HOST_DEVICE_ID = 64,
    COLUMN_COUNT = 8,
};

/* The iterations of one model on one device. Steps count as the model UINT32_MAX. */
typedef struct {
    int64_t device, model;
    uint64_t last_id;
    size_t count; /* The entries in `longest`, which is sorted and has room for one more. */
    struct {
        uint64_t id;
        int64_t duration_ns;
    } longest[LONGEST_SHOWN + 1];
} Iterations;

static Iterations *iterations_of(GArray *all, int64_t device, int64_t model)
{
    for (guint i = 0; i < all->len; i++) {
        Iterations *known = &g_array_index(all, Iterations, i);
        if (known->device == device && known->model == model)
            return known;
    }
    g_array_append_vals(all, &(Iterations){device, model}, 1);
    return &g_array_index(all, Iterations, all->len - 1);
}

static void add_step(GArray *all, const npuprof_cell *step)
{
    npuprof_cell model = step[NP_STEP_MODEL];
    Iterations *iterations = iterations_of(all, step[NP_STEP_DEVICE].integer,
                                           npuprof_is_known(model) ? model.integer : UINT32_MAX);
    uint64_t id = (uint64_t)step[NP_STEP_ID].integer;
    iterations->last_id = MAX(iterations->last_id, id);
    if (!npuprof_is_known(step[NP_STEP_START_NS]) || !npuprof_is_known(step[NP_STEP_END_NS]))
        return;
    int64_t duration_ns = np_elapsed(step[NP_STEP_START_NS].integer, step[NP_STEP_END_NS].integer);
    size_t place = iterations->count;
    for (; place > 0 && iterations->longest[place - 1].duration_ns < duration_ns; place--)
        iterations->longest[place] = iterations->longest[place - 1];
    iterations->longest[place].id = id;
    iterations->longest[place].duration_ns = duration_ns;
    iterations->count = MIN(iterations->count + 1, LONGEST_SHOWN);
}

static bool want_steps(G_GNUC_UNUSED void *all, NpPipeline *pipeline)
{
    np_pipeline_want(pipeline, NP_TABLE_STEPS);
    return true;
}

static void take_steps(void *all, const NpChunk *chunk, G_GNUC_UNUSED void *prepared)
{
    npuprof_rows steps = np_chunk_rows(chunk, NP_TABLE_STEPS);
    for (size_t i = 0; i < steps.count; i++)
        add_step(all, steps.cells + i * steps.width);
}

static char *format_time(int64_t unix_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(unix_ns / NP_NS_PER_S);
    g_autofree char *seconds = time ? g_date_time_format(time, "%F %T") : NULL;
    return seconds
               ? g_strdup_printf("%s.%06d", seconds, (int)(unix_ns % NP_NS_PER_S / NP_NS_PER_US))
               : g_strdup("N/A");
}

static void add_iterations(GPtrArray *cells, const Iterations *iterations)
{
    g_ptr_array_add(cells, g_strdup_printf("%" G_GINT64_FORMAT, iterations->model));
    g_ptr_array_add(cells, g_strdup_printf("%" G_GUINT64_FORMAT, iterations->last_id));
    GString *longest = g_string_new(iterations->count ? "" : "N/A");
    for (size_t i = 0; i < iterations->count; i++)
        g_string_append_printf(longest, "%s%" G_GUINT64_FORMAT, i ? "," : "",
                               iterations->longest[i].id);
    g_ptr_array_add(cells, g_string_free(longest, FALSE));
}

static void add_row(GPtrArray *cells, const NpCapture *capture, const NpFolder *folder,
                    const Iterations *iterations)
{
    const char *job = np_folder_info(folder, "jobInfo");
    g_ptr_array_add(cells, np_text_printable(job ? job : "N/A"));
    g_ptr_array_add(
        cells,
        g_strdup_printf("%d", folder->device == NP_HOST_FOLDER ? HOST_DEVICE_ID : folder->device));
    g_ptr_array_add(cells, np_text_printable(folder->name));
    g_ptr_array_add(cells, format_time(folder->start_ns));
    if (iterations)
        add_iterations(cells, iterations);
    else
        np_strv_add(cells, "N/A", "N/A", "N/A");
    g_ptr_array_add(cells, g_strdup_printf("%d", capture->rank));
}

static void add_folder(GPtrArray *cells, const NpCapture *capture, const NpFolder *folder,
                       const GArray *all)
{
    guint before = cells->len;
    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, Iterations, i).device == folder->device)
            add_row(cells, capture, folder, &g_array_index(all, Iterations, i));
    if (cells->len == before)
        add_row(cells, capture, folder, NULL);
}

static gboolean add_capture(GPtrArray *cells, const char *path, const NpAnalysisOptions *options,
                            GError **error)
{
    static const NpNodeOps sink = {.start = want_steps, .take = take_steps};
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Iterations));
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    NpCapture *capture = np_capture_open(path, error);
    if (!capture || !np_reading_open(pipeline, capture, options, error))
        return FALSE;
    np_pipeline_add(pipeline, &sink, all);
    np_pipeline_run(pipeline, 1);
    for (guint i = 0; i < capture->devices->len; i++)
        add_folder(cells, capture, capture->devices->pdata[i], all);
    add_folder(cells, capture, capture->host, all);
    return TRUE;
}

/* Pads the table like the vendor: a tab after each cell, and an empty line after each row. */
static void print_table(const GPtrArray *cells)
{
    int widths[COLUMN_COUNT] = {0};
    for (guint i = 0; i < cells->len; i++)
        widths[i % COLUMN_COUNT] = MAX(widths[i % COLUMN_COUNT], (int)strlen(cells->pdata[i]));
    for (guint i = 0; i < cells->len; i++)
        printf("%-*s\t%s", widths[i % COLUMN_COUNT], (const char *)cells->pdata[i],
               (i + 1) % COLUMN_COUNT ? "" : "\n\n");
}

static gboolean query(char *const *captures, GError **error)
{
    g_autoptr(NpSettings) settings = np_settings_load(NULL, error);
    if (!settings)
        return FALSE;
    g_autoptr(NpRegistry) plugins = np_registry_of(settings);
    const NpAnalysisOptions options = {plugins, np_settings_text(settings, "soc.fallback")};
    g_autoptr(GPtrArray) cells = np_strv_new();
    np_strv_add(cells, "Job Info", "Device ID", "Dir Name", "Collection Time", "Model ID",
                "Iteration Number", "Top Time Iteration", "Rank ID");
    for (; *captures; captures++)
        if (!add_capture(cells, *captures, &options, error))
            return FALSE;
    print_table(cells);
    return TRUE;
}

int np_msprof_query(char *const *captures)
{
    g_autoptr(GError) error = NULL;
    if (query(captures, &error))
        return NP_EXIT_OK;
    np_log("%s", error->message);
    return NP_EXIT_FAILED;
}
