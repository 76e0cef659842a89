/* The data of the page's charts, with every label worded. page/charts.js draws them. */
#include "report/json.h"
#include "report/sections/parts.h"

#define AXIS_PARTS 4

static json_object *new_chart(const char *kind)
{
    json_object *chart = json_object_new_object();
    np_json_set_text(chart, "chart", kind);
    return chart;
}

void np_show_lanes(NpDisplay *display, const NpChartLane *lanes, size_t count, double origin_ns)
{
    double from_ns = INFINITY, to_ns = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        from_ns = fmin(from_ns, lanes[i].start_ns);
        to_ns = fmax(to_ns, lanes[i].start_ns + np_time_extent_ns(lanes[i].device->time));
    }
    json_object *chart = new_chart("lanes"), *list = np_json_set_list(chart, "lanes");
    for (const NpChartLane *lane = lanes; lane < lanes + count; lane++) {
        json_object *item = np_json_add_object(list);
        np_json_set_text(item, "label", lane->label);
        np_json_set_flag(item, "marked", lane->marked);
        np_json_set_real(item, "x", (lane->start_ns - from_ns) / (to_ns - from_ns));
        np_json_set_real(item, "width", np_time_extent_ns(lane->device->time) / (to_ns - from_ns));
        np_json_set(item, "activity",
                    np_record_to_json(&np_activity_schema, lane->device->activity, false));
    }
    json_object *axis = np_json_set_list(chart, "axis");
    for (int i = 0; i <= AXIS_PARTS; i++) {
        double ns = from_ns - origin_ns + (to_ns - from_ns) * i / AXIS_PARTS;
        json_object_array_add(axis, np_json_new_text(np_duration(ns).text));
    }
    display->ops->chart(display, chart);
}

/* `place` is a share of the axis' length. */
static void add_tick(json_object *axis, double place, const char *label)
{
    json_object *tick = np_json_add_object(axis);
    np_json_set_real(tick, "place", place);
    np_json_set_text(tick, "label", label);
}

static const NpStepDetail *find_detail(const NpSteps *steps, uint64_t id, double duration_ns)
{
    NP_EACH (const NpStepDetail, detail, steps->details) {
        if (detail->id == id && detail->duration_ns == duration_ns)
            return detail;
    }
    return NULL;
}

/* Stacks the step's kinds of work in its bar, and adds what a click on it shows. */
static void explain_bar(NpDisplay *display, json_object *bar, const NpSteps *steps,
                        const NpStepDetail *step)
{
    json_object *shares = json_object_new_object();
    np_json_set(bar, "shares", shares);
    if (step && !isnan(step->idle_ns)) {
        np_json_set_real(shares, "compute", step->compute_ns / step->duration_ns);
        np_json_set_real(shares, "exposed", step->exposed_ns / step->duration_ns);
        np_json_set_real(shares, "copy", step->copy_ns / step->duration_ns);
        np_json_set_real(shares, "idle", step->idle_ns / step->duration_ns);
    }
    json_object *blocks = np_json_set_list(bar, "blocks");
    if (!step || !steps->usual)
        return;
    display->ops->nest(display, blocks);
    np_show_step(display, np_or_unknown(steps->kind), step, steps->usual);
    display->ops->nest(display, NULL);
}

void np_show_step_chart(NpDisplay *display, const NpSteps *steps)
{
    guint count = MIN(steps->ids->len, steps->durations_ns->len);
    if (count == 0)
        return;
    json_object *chart = new_chart("steps"), *bars = np_json_set_list(chart, "bars");
    for (guint i = 0; i < count; i++) {
        uint64_t id = g_array_index(steps->ids, uint64_t, i);
        double ns = g_array_index(steps->durations_ns, double, i);
        g_autofree char *number = g_strdup_printf("%" G_GUINT64_FORMAT, id);
        g_autofree char *label =
            g_strdup_printf("%s %s: %s", np_or_unknown(steps->kind), number, np_duration(ns).text);
        json_object *bar = np_json_add_object(bars);
        np_json_set_real(bar, "height", ns / steps->max_ns);
        np_json_set_text(bar, "id", number);
        np_json_set_text(bar, "label", label);
        explain_bar(display, bar, steps, find_detail(steps, id, ns));
    }
    json_object *axis = np_json_set_list(chart, "y");
    for (int half = 0; half <= 2; half++)
        add_tick(axis, half / 2.0, half ? np_duration(steps->max_ns * half / 2).text : "0");
    if (count < steps->count)
        np_show_line(display, NP_STYLE_FAINT, "Each bar is the slowest of its neighbours.");
    if (steps->details->len < count)
        np_show_line(display, NP_STYLE_FAINT,
                     "To see inside each step, report this capture alone, as with --rank.");
    display->ops->chart(display, chart);
}

/* A logarithmic axis, between two powers of ten. */
typedef struct {
    double low, high;
} Decades;

static void widen(Decades *axis, double value)
{
    static const double margin = 0.1;
    *axis = (Decades){fmin(axis->low, floor(log10(value) - margin)),
                      fmax(axis->high, ceil(log10(value) + margin))};
}

static double place_on(Decades axis, double value)
{
    return (log10(value) - axis.low) / (axis.high - axis.low);
}

static void add_decades(json_object *ticks, Decades axis, NpWord (*word)(double))
{
    int count = (int)(axis.high - axis.low), stride = count / (AXIS_PARTS + 2) + 1;
    for (int i = 0; i <= count; i += stride)
        add_tick(ticks, (double)i / count, word(pow(10, axis.low + i)).text);
}

static bool can_be_drawn(const NpRooflinePoint *point)
{
    return isfinite(log10(point->flops_per_byte) + log10(point->flops_per_s) +
                    log10(point->peak_flops_per_s) + log10(point->peak_bytes_per_s));
}

/* The intensity from which the arithmetic limits a kernel, and no longer the memory. */
static double ridge_of(const NpRooflinePoint *point)
{
    return point->peak_flops_per_s / point->peak_bytes_per_s;
}

static void add_point(json_object *item, const NpRooflinePoint *point, Decades x, Decades y)
{
    g_autofree char *label = g_strdup_printf(
        "%s: %s at %.3g FLOP/B, under roofs of %s and %s", np_or_unknown(point->label),
        np_flop_rate(point->flops_per_s).text, point->flops_per_byte,
        np_flop_rate(point->peak_flops_per_s).text, np_bandwidth(point->peak_bytes_per_s).text);
    np_json_set_text(item, "label", label);
    np_json_set_real(item, "x", place_on(x, point->flops_per_byte));
    np_json_set_real(item, "y", place_on(y, point->flops_per_s));
    np_json_set_real(item, "roof_at_left", place_on(y, point->peak_bytes_per_s * pow(10, x.low)));
    np_json_set_real(item, "ridge", place_on(x, ridge_of(point)));
    np_json_set_real(item, "peak", place_on(y, point->peak_flops_per_s));
}

void np_show_roofline(NpDisplay *display, const NpRooflinePoint *points, size_t count)
{
    Decades x = {NAN, NAN}, y = {NAN, NAN};
    for (const NpRooflinePoint *point = points; point < points + count; point++) {
        if (!can_be_drawn(point))
            continue;
        widen(&x, point->flops_per_byte);
        widen(&x, ridge_of(point));
        widen(&y, point->flops_per_s);
        widen(&y, point->peak_flops_per_s);
    }
    if (!display->is_page || !isfinite(x.high - x.low))
        return;
    json_object *chart = new_chart("roofline"), *list = np_json_set_list(chart, "points");
    for (const NpRooflinePoint *point = points; point < points + count; point++) {
        if (can_be_drawn(point))
            add_point(np_json_add_object(list), point, x, y);
    }
    add_decades(np_json_set_list(chart, "x"), x, np_real);
    add_decades(np_json_set_list(chart, "y"), y, np_flop_rate);
    np_json_set_text(chart, "caption", "FLOPs for each byte moved");
    display->ops->chart(display, chart);
}
