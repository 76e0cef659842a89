/* What the device's keypoints mean: steps, iterations of models, and the device times of marks. */
#include "analysis/device.h"
#include "analysis/sort.h"

enum {
    MODEL_START = 0,
    MODEL_END = 1,
    FORWARD_START = 2,
    BACKWARD_END = 3,
    ITERATION_END = 4,
    MARKER = 11,
    RANGE_EDGE = 12,
    FIRST_REDUCE = 10000, /* In these two ranges an even point starts and the next ends. */
    FIRST_GET_NEXT = 20000,
    STEP_START = 60000,
    STEP_END = 60001,
};

typedef struct {
    uint64_t model;
    bool open;
    bool opened_by_start;
    uint64_t closed;
    NpIteration iteration;
    GArray *reduces; /* NpSpan */
    GArray *get_nexts;
} Model;

/* A step, or a span in an iteration, that has started. */
typedef struct {
    struct StartKey {
        uint64_t owner; /* The step's index, or the model. */
        uint64_t point;
    } key;
    int64_t time_ns;
    bool waits;
} Start;

typedef struct {
    NpDevice *device;
    NpRowSet models;
    NpRowSet starts;
} Finder;

static NpIteration new_iteration(uint64_t id, uint32_t model, int64_t start_ns)
{
    return (NpIteration){id, model, start_ns, start_ns, NP_NO_TIME, NP_NO_TIME, NP_NO_TIME};
}

/* True at the end of a span whose start was seen. */
static bool close_span(Finder *finder, uint64_t owner, const NpKeypoint *keypoint, NpSpan *span)
{
    uint16_t point = keypoint->point.point;
    Start *start = np_row_set_get(&finder->starts, &(struct StartKey){owner, point & ~1U});
    bool closes = point % 2 == 1 && start->waits;
    *span = (NpSpan){start->time_ns, keypoint->time_ns};
    start->waits = point % 2 == 0;
    start->time_ns = keypoint->time_ns;
    return closes;
}

static void open_iteration(Model *model, const NpKeypoint *keypoint)
{
    model->open = true;
    model->opened_by_start = keypoint->point.point == MODEL_START;
    model->iteration = new_iteration(model->closed + 1, (uint32_t)model->model, keypoint->time_ns);
    g_array_set_size(model->reduces, 0);
    g_array_set_size(model->get_nexts, 0);
}

static void close_iteration(NpDevice *device, Model *model, int64_t end_ns)
{
    NpIteration *iteration = &model->iteration;
    GArray *spans = device->iteration_spans;
    iteration->end_ns = end_ns;
    iteration->first_reduce = spans->len;
    iteration->reduce_count = model->reduces->len;
    g_array_append_vals(spans, model->reduces->data, model->reduces->len);
    iteration->first_get_next = spans->len;
    iteration->get_next_count = model->get_nexts->len;
    g_array_append_vals(spans, model->get_nexts->data, model->get_nexts->len);
    g_array_append_vals(device->iterations, iteration, 1);
    model->closed++;
    model->open = false;
}

/* Iterations are added as they end, so the last one is the latest. */
static void start_forward(const NpDevice *device, NpIteration *iteration, int64_t time_ns)
{
    const GArray *ended = device->iterations;
    iteration->forward_ns = time_ns;
    if (ended->len > 0)
        iteration->previous_end_ns = g_array_index(ended, NpIteration, ended->len - 1).end_ns;
}

static void add_model_point(Finder *finder, const NpKeypoint *keypoint)
{
    uint16_t point = keypoint->point.point;
    Model *model = np_row_set_get(&finder->models, &keypoint->point.model);
    NpSpan span;
    if (!model->reduces) {
        model->reduces = g_array_new(FALSE, FALSE, sizeof(NpSpan));
        model->get_nexts = g_array_new(FALSE, FALSE, sizeof(NpSpan));
    }
    if (model->open && (point == ITERATION_END || (point == MODEL_END && model->opened_by_start)))
        close_iteration(finder->device, model, keypoint->time_ns);
    if (point == MODEL_START || point == ITERATION_END)
        open_iteration(model, keypoint);
    else if (point == FORWARD_START && model->iteration.forward_ns == NP_NO_TIME)
        start_forward(finder->device, &model->iteration, keypoint->time_ns);
    else if (point == BACKWARD_END)
        model->iteration.backward_ns = keypoint->time_ns;
    else if (point >= FIRST_REDUCE && close_span(finder, model->model, keypoint, &span))
        g_array_append_val(point < FIRST_GET_NEXT ? model->reduces : model->get_nexts, span);
}

static void add_step_point(Finder *finder, const NpKeypoint *keypoint)
{
    NpSpan span;
    if (!close_span(finder, keypoint->point.index, keypoint, &span))
        return;
    NpIteration step = new_iteration(keypoint->point.index, NP_NONE, span.start_ns);
    step.end_ns = span.end_ns;
    g_array_append_val(finder->device->iterations, step);
}

void np_device_find_iterations(NpDevice *device, const GArray *keypoints)
{
    Finder finder = {device, np_row_set(sizeof(Model), sizeof(uint64_t)),
                     np_row_set(sizeof(Start), sizeof(struct StartKey))};
    for (guint i = 0; i < keypoints->len; i++) {
        const NpKeypoint *keypoint = &g_array_index(keypoints, NpKeypoint, i);
        uint16_t point = keypoint->point.point;
        if (point == STEP_START || point == STEP_END)
            add_step_point(&finder, keypoint);
        else if (point <= ITERATION_END || (point >= FIRST_REDUCE && point < STEP_START))
            add_model_point(&finder, keypoint);
    }
    for (guint i = 0; i < finder.models.rows->len; i++) {
        Model *model = np_row_set_row(&finder.models, i);
        g_array_unref(model->reduces);
        g_array_unref(model->get_nexts);
    }
    np_row_set_clear(&finder.models);
    np_row_set_clear(&finder.starts);
}

typedef struct {
    uint64_t id;
    const NpKeypoint *first;
    const NpKeypoint *last;
} MarkPoints;

void np_marks_add_device_times(GArray *marks, uint32_t device, const GArray *keypoints)
{
    g_auto(NpRowSet) table = np_row_set(sizeof(MarkPoints), sizeof(uint64_t));
    for (guint i = 0; i < keypoints->len; i++) {
        const NpKeypoint *keypoint = &g_array_index(keypoints, NpKeypoint, i);
        if (keypoint->point.point != MARKER && keypoint->point.point != RANGE_EDGE)
            continue;
        MarkPoints *points = np_row_set_get(&table, &keypoint->point.index);
        *(points->first ? &points->last : &points->first) = keypoint;
    }
    for (guint i = 0; i < marks->len; i++) {
        NpMark *mark = &g_array_index(marks, NpMark, i);
        const MarkPoints *points = mark->extended ? np_row_set_lookup(&table, &mark->id) : NULL;
        if (!points)
            continue;
        mark->device = device;
        mark->stream = points->first->stream;
        mark->task = points->first->task;
        mark->device_start_ns = points->first->time_ns;
        mark->device_end_ns = (points->last ? points->last : points->first)->time_ns;
    }
}
