#include "derive/ranges.h"

#include <npuprof/framework.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/parallel.h"
#include "derive/input.h"
#include "derive/readers.h"
#include "table/row-set.h"
#include "table/time.h"

#define NAMES_SUGGESTED 8

struct NpRanges {
    GArray *list;     /* NpRange, by start. One that starts at the end of time follows them. */
    NpRowSet threads; /* The threads that name ranges, matching or not. */
};

typedef struct {
    NpRanges *ranges;
    const char *pattern;
    NpNames *own_names, *names;
    NpTableId operators;
    GPtrArray *others; /* Some names that do not match. */
} Search;

static void add(const Search *search, NpSpan span, npuprof_cell thread, npuprof_cell name)
{
    if (span.end_ns <= span.start_ns || span.start_ns == NP_END_OF_TIME)
        return;
    const char *text = np_names_text(search->own_names, np_cell_name(name));
    np_row_set_add(&search->ranges->threads, &thread);
    if (!search->pattern || g_pattern_match_simple(search->pattern, text))
        g_array_append_vals(
            search->ranges->list,
            &(NpRange){span, thread, np_name_cell(np_names_add(search->names, text))}, 1);
    else if (search->others->len < NAMES_SUGGESTED && !g_ptr_array_find(search->others, text, NULL))
        g_ptr_array_add(search->others, (void *)text);
}

static void take(void *self, const NpChunk *chunk, void *prepared G_GNUC_UNUSED)
{
    const Search *search = self;
    npuprof_rows marks = np_chunk_rows(chunk, NP_TABLE_MARKS);
    for (size_t i = 0; i < marks.count; i++) {
        const npuprof_cell *row = npuprof_row_at(marks, i);
        add(search, (NpSpan){row[NP_MARK_START_NS].integer, row[NP_MARK_END_NS].integer},
            row[NP_MARK_THREAD], row[NP_MARK_MESSAGE]);
    }
    if (search->operators == NP_NO_TABLE)
        return;
    npuprof_rows operators = np_chunk_rows(chunk, search->operators);
    for (size_t i = 0; i < operators.count; i++) {
        const npuprof_cell *row = npuprof_row_at(operators, i);
        int64_t flags = row[NPUPROF_OPERATOR_FLAGS].integer;
        if (flags & NPUPROF_OPERATOR_IS_RANGE && !(flags & NPUPROF_OPERATOR_IS_STEP))
            add(search,
                (NpSpan){row[NPUPROF_OPERATOR_START_NS].integer,
                         row[NPUPROF_OPERATOR_END_NS].integer},
                npuprof_unknown(), row[NPUPROF_OPERATOR_NAME]);
    }
}

/* Of two that start together, the outer comes first. */
static int compare_ranges(const void *left, const void *right)
{
    const NpSpan *a = &((const NpRange *)left)->span, *b = &((const NpRange *)right)->span;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

static void link_ranges(GArray *list)
{
    g_array_sort(list, compare_ranges);
    NpRange *all = (NpRange *)list->data;
    for (guint i = 0; i < list->len; i++) {
        guint outer = i;
        while (outer > 0 && all[outer - 1].span.end_ns <= all[i].span.end_ns)
            outer = all[outer - 1].outer;
        all[i].outer = outer;
        all[i].number = i + 1;
    }
    g_array_append_vals(list, &(NpRange){{NP_END_OF_TIME, NP_END_OF_TIME}}, 1);
}

static gboolean refuse_pattern(const Search *search, const char *path, GError **error)
{
    if (search->others->len == 0)
        return np_fail(error, NP_ERROR_INVALID,
                       "%s has no ranges; the program must name them, as with mstxRangeStartA, and "
                       "they must be recorded (--msproftx=on)",
                       path);
    g_ptr_array_add(search->others, NULL);
    g_autofree char *names = g_strjoinv("', '", (char **)search->others->pdata);
    return np_fail(error, NP_ERROR_INVALID, "%s has no range '%s'; among its ranges are '%s'", path,
                   search->pattern, names);
}

static gboolean run_search(Search *search, const char *path, const NpAnalysisOptions *given,
                           GError **error)
{
    static const NpNodeOps ops = {.take = take};
    const NpAnalysisOptions options = {given->plugins, given->fallback,
                                       .one_thread = given->one_thread};
    g_autoptr(NpPipeline) pipeline = np_pipeline_new();
    NpCapture *capture = np_input_open(options.plugins, path, error);
    bool of_framework = capture && capture->claimant;
    const NpReading *reading = capture ? np_input_read(pipeline, capture, &options, error) : NULL;
    if (!reading)
        return FALSE;
    if (of_framework)
        np_readers_add(pipeline, reading, &options, NULL);
    search->own_names = np_pipeline_names(pipeline);
    search->operators = np_pipeline_find(pipeline, "framework_operators");
    np_pipeline_want(pipeline, NP_TABLE_MARKS);
    if (search->operators != NP_NO_TABLE)
        np_pipeline_want(pipeline, search->operators);
    np_pipeline_add(pipeline, &ops, search);
    np_pipeline_run(pipeline, options.one_thread ? 1 : np_useful_threads());
    return !search->pattern || search->ranges->list->len > 0 || refuse_pattern(search, path, error);
}

NpRanges *np_ranges_read(const NpCapture *capture, const NpAnalysisOptions *options,
                         const char *pattern, NpNames *names, GError **error)
{
    NpRanges *ranges = g_new(NpRanges, 1);
    *ranges = (NpRanges){g_array_new(FALSE, FALSE, sizeof(NpRange)),
                         np_row_set(sizeof(npuprof_cell), sizeof(npuprof_cell))};
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    Search search = {ranges, pattern, .names = names, .others = others};
    if (!run_search(&search, np_input_path(capture), options, error)) {
        np_ranges_free(ranges);
        return NULL;
    }
    link_ranges(ranges->list);
    return ranges;
}

void np_ranges_free(NpRanges *ranges)
{
    g_array_unref(ranges->list);
    np_row_set_clear(&ranges->threads);
    g_free(ranges);
}

/* Equal for the last range that has started by then. */
static int compare_time(const void *time, const void *element)
{
    const NpRange *range = element;
    int64_t ns = *(const int64_t *)time;
    return ns < range->span.start_ns ? -1 : ns >= range[1].span.start_ns;
}

typedef enum {
    OF_THAT_THREAD,
    OF_OTHER_THREADS,
    OF_THE_FRAMEWORK,
} Whose;

static const NpRange *find_at(const GArray *list, npuprof_cell time, npuprof_cell thread,
                              Whose whose)
{
    const NpRange *all = (const NpRange *)list->data;
    const NpRange *last = npuprof_is_known(time) ? bsearch(&time.integer, all, list->len - 1,
                                                           sizeof *all, compare_time)
                                                 : NULL;
    for (guint number = last ? (guint)last->number : 0; number > 0;) {
        const NpRange *range = &all[number - 1];
        bool holds = time.integer <= range->span.end_ns;
        Whose its = !npuprof_is_known(range->thread)          ? OF_THE_FRAMEWORK
                    : range->thread.integer == thread.integer ? OF_THAT_THREAD
                                                              : OF_OTHER_THREADS;
        if (holds && (its == whose || (its == OF_THE_FRAMEWORK && whose == OF_OTHER_THREADS)))
            return range;
        number = holds ? number - 1 : range->outer;
    }
    return NULL;
}

const NpRange *np_ranges_find(const NpRanges *ranges, NpLaunchTime launch)
{
    bool is_requested = npuprof_is_known(launch.requested_ns);
    bool follows_others =
        is_requested || np_row_set_find(&ranges->threads, &launch.thread) == NP_NO_ROW;
    const NpRange *own = find_at(ranges->list, launch.ns, launch.thread, OF_THAT_THREAD);
    const NpRange *other =
        find_at(ranges->list, is_requested ? launch.requested_ns : launch.ns, launch.thread,
                follows_others ? OF_OTHER_THREADS : OF_THE_FRAMEWORK);
    if (!own || !other)
        return own ? own : other;
    return np_elapsed(own->span.start_ns, own->span.end_ns) <=
                   np_elapsed(other->span.start_ns, other->span.end_ns)
               ? own
               : other;
}
