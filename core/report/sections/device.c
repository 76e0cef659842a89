/* A device: the split of its time, and its steps. */
#include "report/sections/parts.h"

#define NOTABLE_START_UP_NS 1e6

static const struct {
    size_t offset;
    NpPortion portion;
    bool is_rare; /* It is left out where there is none. */
} shares[] = {
    {offsetof(NpDeviceTime, compute_ns), {"compute", 0, "compute", "█", "#", NP_STYLE_GOOD}},
    {offsetof(NpDeviceTime, exposed_ns),
     {"exposed communication", 0, "exposed", "▒", "=", NP_STYLE_COMMUNICATION}},
    {offsetof(NpDeviceTime, copy_ns), {"copies", 0, "copy", "▓", "+", NP_STYLE_PLAIN}, true},
    {offsetof(NpDeviceTime, idle_ns), {"idle", 0, "idle", "░", ".", NP_STYLE_FAINT}},
};

void np_show_time_split(NpDisplay *display, const NpDeviceTime *time)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    NpPortion portions[G_N_ELEMENTS(shares)];
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
        double ns = time ? G_STRUCT_MEMBER(double, time, shares[i].offset) : INFINITY;
        if (shares[i].is_rare && !(ns > 0))
            continue;
        NpPortion *portion = &portions[count++];
        *portion = shares[i].portion;
        if (!time)
            continue;
        portion->share = ns / time->span_ns;
        portion->label = g_strdup_printf("%s %s (%s)", portion->label, np_duration(ns).text,
                                         np_percent(portion->share).text);
        g_ptr_array_add(labels, (void *)portion->label);
    }
    display->ops->portions(display, portions, count);
}

static void show_steps(NpDisplay *display, const NpSteps *steps)
{
    if (!steps) {
        np_show_line(display, NP_STYLE_PLAIN, "  Steps: N/A");
        return;
    }
    const char *kind = np_or_unknown(steps->kind);
    if (steps->count == 1)
        np_show_line(display, NP_STYLE_PLAIN, "  1 %s of %s", kind,
                     np_duration(steps->max_ns).text);
    else
        np_show_line(display, NP_STYLE_PLAIN,
                     "  %s %ss: median %s, fastest %s, slowest %s (%s %" G_GUINT64_FORMAT ")",
                     np_whole(steps->count).text, kind, np_duration(steps->median_ns).text,
                     np_duration(steps->min_ns).text, np_duration(steps->max_ns).text, kind,
                     steps->slowest);
    if (display->is_page)
        np_show_step_chart(display, steps);
    else
        np_show_slowest_step(display, steps);
}

/* A short one is only the first task's launch. */
static void show_left_out(NpDisplay *display, const char *what, double ns, const NpGap *gap)
{
    if (!(ns >= NOTABLE_START_UP_NS))
        return;
    np_show_words(display, NP_STYLE_PLAIN, "  %s, which is left out above: %s.", what,
                  np_duration(ns).text);
    if (gap)
        np_show_words(display, NP_STYLE_PLAIN, " Its longest wait, %s, came before %s.",
                      np_duration(gap->duration_ns).text, np_or_unknown(gap->next));
    if (gap && gap->host)
        np_show_words(display, NP_STYLE_PLAIN, " The host was %s.", gap->host);
    np_show_end_line(display);
}

static void show_edges(NpDisplay *display, const NpDeviceTime *time)
{
    if (time->lead_ns >= NOTABLE_START_UP_NS)
        np_show_line(display, NP_STYLE_PLAIN,
                     "  Left out above: it was idle for the window's first %s.",
                     np_duration(time->lead_ns).text);
    if (time->tail_ns >= NOTABLE_START_UP_NS)
        np_show_line(display, NP_STYLE_PLAIN,
                     "  Left out above: it was idle for the window's last %s.",
                     np_duration(time->tail_ns).text);
}

static const char *describe_no_work(const NpDigest *capture, const NpDeviceDigest *device)
{
    if (capture->filtered)
        return "no work was recorded in what is selected";
    if (!capture->complete && !(device->tasks > 0))
        return "no work is in what is left";
    return device->tasks > 0 ? "no work was recorded, only tasks that control the device"
                             : "no work was recorded";
}

static void show_device(NpDisplay *display, const NpDigest *capture, const NpDeviceDigest *device)
{
    const NpDeviceTime *time = device->time;
    np_show_end_line(display);
    np_show_words(display, NP_STYLE_HEADING, "%s%s", isnan(device->id) ? "The device" : "Device ",
                  isnan(device->id) ? "" : np_whole(device->id).text);
    if (!isnan(device->rank))
        np_show_words(display, NP_STYLE_HEADING, ", rank %s", np_whole(device->rank).text);
    if (!time) {
        np_show_line(display, NP_STYLE_PLAIN, ": %s", describe_no_work(capture, device));
        return;
    }
    np_show_line(display, NP_STYLE_PLAIN, ": %s task%s, whose work spans %s",
                 np_whole(device->tasks).text, np_plural(device->tasks),
                 np_duration(time->span_ns).text);
    np_show_time_split(display, time);
    if (display->is_page && device->activity) {
        np_show_line(display, NP_STYLE_FAINT,
                     "The same over time, since the start of the capture:");
        np_show_lanes(display, &(NpChartLane){.start_ns = time->start_ns, .device = device}, 1, 0);
    }
    show_left_out(display, "Start-up", time->start_up_ns, device->start_up_gap);
    show_left_out(display, "Waiting for later kernels' first calls", time->first_calls_ns,
                  device->first_call_gap);
    show_edges(display, time);
    if (device->collectives > 0)
        np_show_line(display, NP_STYLE_PLAIN,
                     "  %.0f collective%s in %s, of which %s waiting for other ranks",
                     device->collectives, np_plural(device->collectives),
                     np_duration(time->communication_ns).text, np_duration(device->wait_ns).text);
    show_steps(display, device->steps);
}

static void show_runs_devices(NpDisplay *display, const NpReport *report)
{
    NP_EACH (const NpDigest, capture, report->captures) {
        NP_EACH (const NpDeviceDigest, device, capture->devices) {
            bool has_rank = !isnan(device->rank);
            g_autofree char *label = g_strdup_printf(
                "%s: device %s%s%s", np_run_label(report, capture), np_whole(device->id).text,
                has_rank ? ", rank " : "", has_rank ? np_whole(device->rank).text : "");
            display->ops->choice(display, "Of", label);
            show_device(display, capture, device);
        }
    }
}

/* With several devices, a terminal shows only the table of ranks or runs. */
void np_show_devices(NpDisplay *display, const NpReport *report,
                     const NpShowOptions *options G_GNUC_UNUSED)
{
    if (report->runs->len > 0) {
        if (display->is_page)
            show_runs_devices(display, report);
    } else if (!report->ranks) {
        NP_EACH (const NpDigest, capture, report->captures) {
            NP_EACH (const NpDeviceDigest, device, capture->devices)
                if (!np_is_summaries_of(capture, NP_SUMMARIES_OF_DURATIONS))
                    show_device(display, capture, device);
            if (capture->host_steps)
                show_steps(display, capture->host_steps);
        }
    } else if (display->is_page) {
        NP_EACH (const NpRank, rank, report->ranks->rows) {
            const NpDeviceDigest *device = np_rank_device(report, rank);
            g_autofree char *label = np_rank_label(rank);
            display->ops->choice(display, "Of", label);
            if (device)
                show_device(display, np_list_at(report->captures, rank->capture), device);
        }
    }
}
