#include "analysis/device/steps.h"

#include "table/row-set.h"

typedef struct {
    uint64_t model;
    bool open;
    bool opened_by_start;
    uint64_t closed;
    NpStep iteration;
} Model;

/* A step, or a span in an iteration, that has started. */
typedef struct {
    struct StartKey {
        uint64_t owner; /* The step's index, or the model. */
        uint64_t point;
    } key;
    int64_t time_ns;
} Start;

struct NpStepFinder {
    NpEventQueue *keypoints;
    bool has_steps;
    NpRowSet models;
    GHashTable *starts;
    NpStep ended;
    GArray *ended_reduces, *ended_get_nexts;
    int64_t last_end_ns;
    npuprof_cell current;
};

static guint hash_start(const void *key)
{
    return np_hash_bytes(key, sizeof(struct StartKey));
}

static gboolean starts_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct StartKey)) == 0;
}

static GArray *new_spans(void)
{
    return g_array_new(FALSE, FALSE, sizeof(NpSpan));
}

NpStepFinder *np_step_finder_new(const NpDeviceInput *input, bool has_steps)
{
    NpStepFinder *finder = g_new(NpStepFinder, 1);
    *finder = (NpStepFinder){
        .keypoints = np_event_queue_new(input, &(NpPass){NP_ALL_TIME, .quiet = true},
                                        NPUPROF_STREAM_TRACK, NPUPROF_EVENT_KEYPOINT),
        .has_steps = has_steps,
        .models = np_row_set(sizeof(Model), sizeof(uint64_t)),
        .starts = g_hash_table_new_full(hash_start, starts_equal, g_free, NULL),
        .ended_reduces = new_spans(),
        .ended_get_nexts = new_spans(),
        .last_end_ns = NP_NO_TIME,
        .current = npuprof_unknown(),
    };
    return finder;
}

void np_step_finder_free(NpStepFinder *finder)
{
    for (guint i = 0; i < finder->models.rows->len; i++) {
        const Model *model = np_row_set_row(&finder->models, i);
        g_array_unref(model->iteration.reduces);
        g_array_unref(model->iteration.get_nexts);
    }
    np_event_queue_free(finder->keypoints);
    np_row_set_clear(&finder->models);
    g_hash_table_unref(finder->starts);
    g_array_unref(finder->ended_reduces);
    g_array_unref(finder->ended_get_nexts);
    g_free(finder);
}

static NpStep new_step(uint64_t id, uint32_t model, NpSpan span)
{
    return (NpStep){id, model, span, NP_NO_TIME, NP_NO_TIME, NP_NO_TIME};
}

/* True at the end of a span whose start was seen. */
static bool close_span(NpStepFinder *finder, uint64_t owner, const NpTimedEvent *keypoint,
                       NpSpan *span)
{
    uint16_t point = keypoint->event.keypoint.point;
    Start start = {{owner, point & ~1U}, keypoint->time_ns};
    if (point % 2 == 0) {
        g_hash_table_add(finder->starts, g_memdup(&start, sizeof start));
        return false;
    }
    const Start *seen = g_hash_table_lookup(finder->starts, &start);
    if (seen)
        *span = (NpSpan){seen->time_ns, keypoint->time_ns};
    return seen && g_hash_table_remove(finder->starts, &start);
}

static void open_iteration(Model *model, uint16_t point, int64_t time_ns)
{
    NpStep iteration =
        new_step(model->closed + 1, (uint32_t)model->model, (NpSpan){time_ns, time_ns});
    iteration.reduces = g_array_set_size(model->iteration.reduces, 0);
    iteration.get_nexts = g_array_set_size(model->iteration.get_nexts, 0);
    *model = (Model){model->model, true, point == NP_POINT_MODEL_START, model->closed, iteration};
}

/* The ended iteration takes the model's lists, and leaves it those of the one that ended before. */
static void close_iteration(NpStepFinder *finder, Model *model, int64_t end_ns)
{
    finder->ended = model->iteration;
    finder->ended.span.end_ns = end_ns;
    model->iteration.reduces = finder->ended_reduces;
    model->iteration.get_nexts = finder->ended_get_nexts;
    finder->ended_reduces = finder->ended.reduces;
    finder->ended_get_nexts = finder->ended.get_nexts;
    model->closed++;
    model->open = false;
}

/* True if an iteration ends here. */
static bool add_model_point(NpStepFinder *finder, const NpTimedEvent *keypoint)
{
    uint16_t point = keypoint->event.keypoint.point;
    Model *model = np_row_set_get(&finder->models, &keypoint->event.keypoint.model);
    NpStep *iteration = &model->iteration;
    NpSpan span;
    if (!iteration->reduces) {
        iteration->reduces = new_spans();
        iteration->get_nexts = new_spans();
    }
    bool ends = model->open && (point == NP_POINT_ITERATION_END ||
                                (point == NP_POINT_MODEL_END && model->opened_by_start));
    if (ends)
        close_iteration(finder, model, keypoint->time_ns);
    if (point == NP_POINT_MODEL_START || point == NP_POINT_ITERATION_END) {
        open_iteration(model, point, keypoint->time_ns);
    } else if (point == NP_POINT_FORWARD_START && iteration->forward_ns == NP_NO_TIME) {
        iteration->forward_ns = keypoint->time_ns;
        iteration->previous_end_ns = finder->last_end_ns;
    } else if (point == NP_POINT_BACKWARD_END) {
        iteration->backward_ns = keypoint->time_ns;
    } else if (point >= NP_POINT_FIRST_REDUCE &&
               close_span(finder, model->model, keypoint, &span) && model->open) {
        g_array_append_val(
            point < NP_POINT_FIRST_GET_NEXT ? iteration->reduces : iteration->get_nexts, span);
    }
    if (!finder->has_steps)
        finder->current = model->open && point != NP_POINT_MODEL_END
                              ? npuprof_integer((int64_t)iteration->id)
                              : npuprof_unknown();
    return ends;
}

/* True if a step ends here. */
static bool add_step_point(NpStepFinder *finder, const NpTimedEvent *keypoint)
{
    npuprof_keypoint point = keypoint->event.keypoint;
    NpSpan span;
    if (point.point == NP_POINT_STEP_START)
        finder->current = npuprof_integer((int64_t)point.index);
    else if (finder->current.integer == (int64_t)point.index)
        finder->current = npuprof_unknown();
    if (!close_span(finder, point.index, keypoint, &span))
        return false;
    finder->ended = new_step(point.index, NP_NONE, span);
    return true;
}

const NpStep *np_step_finder_next(NpStepFinder *finder, int64_t before_ns)
{
    for (const NpTimedEvent *keypoint;
         (keypoint = np_event_queue_take(finder->keypoints, before_ns));) {
        uint16_t point = keypoint->event.keypoint.point;
        bool of_step = point == NP_POINT_STEP_START || point == NP_POINT_STEP_END;
        bool of_model = point <= NP_POINT_ITERATION_END ||
                        (point >= NP_POINT_FIRST_REDUCE && point < NP_POINT_STEP_START);
        if (of_step ? add_step_point(finder, keypoint)
                    : of_model && add_model_point(finder, keypoint)) {
            finder->last_end_ns = finder->ended.span.end_ns;
            return &finder->ended;
        }
    }
    return NULL;
}

npuprof_cell np_step_finder_current(const NpStepFinder *finder)
{
    return finder->current;
}

int64_t np_step_finder_horizon(NpStepFinder *finder)
{
    return np_event_queue_horizon(finder->keypoints);
}
