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
        to_ns = fmax(to_ns, lanes[i].start_ns + lanes[i].device->time->span_ns);
    }
    json_object *chart = new_chart("lanes"), *list = np_json_set_list(chart, "lanes");
    for (const NpChartLane *lane = lanes; lane < lanes + count; lane++) {
        json_object *item = np_json_add_object(list);
        np_json_set_text(item, "label", lane->label);
        np_json_set_flag(item, "marked", lane->marked);
        np_json_set_real(item, "x", (lane->start_ns - from_ns) / (to_ns - from_ns));
        np_json_set_real(item, "width", lane->device->time->span_ns / (to_ns - from_ns));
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

void np_show_step_chart(NpDisplay *display, const NpSteps *steps)
{
    json_object *chart = new_chart("bars"), *bars = np_json_set_list(chart, "bars");
    for (guint i = 0; i < MIN(steps->ids->len, steps->durations_ns->len); i++) {
        double ns = g_array_index(steps->durations_ns, double, i);
        g_autofree char *tip =
            g_strdup_printf("%s %" G_GUINT64_FORMAT ": %s", np_or_unknown(steps->kind),
                            g_array_index(steps->ids, uint64_t, i), np_duration(ns).text);
        json_object *bar = np_json_add_object(bars);
        np_json_set_real(bar, "height", ns / steps->max_ns);
        np_json_set_text(bar, "tip", tip);
    }
    display->ops->chart(display, chart);
    if (steps->ids->len < steps->count)
        np_show_line(display, NP_STYLE_FAINT, "Each bar is the slowest of its neighbours.");
}
