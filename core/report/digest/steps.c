/* A device's steps, or else its models' iterations. */
#include "report/digest/parts.h"

#include "report/statistics.h"

#define STEPS_LISTED 200

static bool has_steps(const GArray *iterations)
{
    for (guint i = 0; i < iterations->len; i++) {
        if (g_array_index(iterations, NpIteration, i).model == NP_NONE)
            return true;
    }
    return false;
}

static double step_ns(const NpIteration *step)
{
    return np_span_ns((NpSpan){step->start_ns, step->end_ns});
}

static void set_statistics(json_object *object, const GPtrArray *steps)
{
    g_autoptr(GArray) durations = np_doubles_new();
    const NpIteration *slowest = steps->pdata[0];
    double total_ns = 0, least_ns = INFINITY, squares = 0;
    for (guint i = 0; i < steps->len; i++) {
        double ns = step_ns(steps->pdata[i]);
        np_doubles_add(durations, ns);
        total_ns += ns;
        least_ns = MIN(least_ns, ns);
        slowest = ns > step_ns(slowest) ? steps->pdata[i] : slowest;
    }
    for (guint i = 0; i < steps->len; i++)
        squares += pow(step_ns(steps->pdata[i]) - total_ns / steps->len, 2);
    np_json_set_whole(object, "count", steps->len);
    np_json_set_whole(object, "total_ns", total_ns);
    np_json_set_whole(object, "median_ns", np_median_of(durations));
    np_json_set_whole(object, "min_ns", least_ns);
    np_json_set_whole(object, "max_ns", step_ns(slowest));
    np_json_set_whole(object, "spread_ns", steps->len > 1 ? sqrt(squares / (steps->len - 1)) : NAN);
    np_json_set(object, "slowest", json_object_new_uint64(slowest->id));
}

/* Of many, the slowest of each run of neighbours: the outliers are what a reader looks for. */
static void set_series(json_object *object, const NpProfile *profile, const GPtrArray *steps)
{
    json_object *ids = np_json_set_list(object, "ids");
    json_object *starts = np_json_set_list(object, "starts_ns");
    json_object *durations = np_json_set_list(object, "durations_ns");
    guint stride = (steps->len + STEPS_LISTED - 1) / STEPS_LISTED;
    for (guint first = 0; first < steps->len; first += stride) {
        const NpIteration *slowest = steps->pdata[first];
        for (guint i = first; i < MIN(first + stride, steps->len); i++)
            slowest = step_ns(steps->pdata[i]) > step_ns(slowest) ? steps->pdata[i] : slowest;
        json_object_array_add(ids, json_object_new_uint64(slowest->id));
        json_object_array_add(starts,
                              np_json_new_whole(np_since_start(profile, slowest->start_ns)));
        json_object_array_add(durations, np_json_new_whole(step_ns(slowest)));
    }
}

void np_digest_steps(json_object *object, const NpProfile *profile, const NpDevice *device)
{
    bool marked = has_steps(device->iterations);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < device->iterations->len; i++) {
        NpIteration *step = &g_array_index(device->iterations, NpIteration, i);
        if ((step->model == NP_NONE) == marked && step->start_ns != NP_NO_TIME &&
            step->end_ns != NP_NO_TIME)
            g_ptr_array_add(chosen, step);
    }
    json_object *steps =
        np_json_set(object, "steps", chosen->len ? json_object_new_object() : NULL);
    if (!steps)
        return;
    np_json_set_text(steps, "kind", marked ? "step" : "iteration");
    set_statistics(steps, chosen);
    set_series(steps, profile, chosen);
}
