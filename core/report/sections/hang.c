/* Why snapshots were taken, and what each device of a job that hangs was running. */
#include "capture/write/account.h"
#include "report/ranks/device-state.h"
#include "report/sections/parts.h"

#define FEWEST_DEVICES_SHOWN 16

/* A peer's reason names the rank already, and a command is not of one rank. */
static void show_trigger(NpDisplay *display, const NpDigest *capture)
{
    const NpDeviceDigest *device = np_list_at(capture->devices, 0);
    np_show_words(display, NP_STYLE_NOTABLE, "Snapshot (%s):", np_fired_trigger(capture));
    if (device && !isnan(device->rank) && !capture->peer_trigger &&
        !g_str_equal(capture->trigger, NP_TRIGGER_COMMAND))
        np_show_words(display, NP_STYLE_PLAIN, " in rank %s,", np_whole(device->rank).text);
    np_show_line(display, NP_STYLE_PLAIN, " %s.", np_or_unknown(capture->trigger_reason));
}

void np_show_triggers(NpDisplay *display, const NpReport *report)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    NP_EACH (const NpDigest, capture, report->captures) {
        if (capture->trigger && g_hash_table_add(shown, (void *)np_fired_trigger(capture)))
            show_trigger(display, capture);
    }
}

static int urgency_of(const NpHangDevice *device)
{
    bool waits = g_strcmp0(device->state, np_device_state_names[NP_DEVICE_IN_COLLECTIVE]) == 0;
    return device->not_joined ? 2 : !waits;
}

static int most_urgent_first(const void *left, const void *right)
{
    return urgency_of(*(const NpHangDevice *const *)right) -
           urgency_of(*(const NpHangDevice *const *)left);
}

void np_show_hang(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    static const NpGridColumn columns[] = {
        {"Rank", NP_GRID_WHOLE},   {"Host", NP_GRID_NAME, 1},
        {"NPU", NP_GRID_WHOLE, 2}, {"At the end", NP_GRID_WORD},
        {"For", NP_GRID_DURATION}, {"Running, or last run", NP_GRID_NAME},
        {"", NP_GRID_WORD},        {NULL}};
    if (!report->hang)
        return;
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    NP_EACH (NpHangDevice, device, report->hang->devices)
        g_ptr_array_add(devices, device);
    size_t shown = np_rows_to_show(display, devices->len, MAX(options->top, FEWEST_DEVICES_SHOWN));
    if (shown < devices->len)
        g_ptr_array_sort(devices, most_urgent_first);
    g_autoptr(NpGrid) grid = np_grid_new(columns);
    for (size_t i = 0; i < shown; i++) {
        const NpHangDevice *device = devices->pdata[i];
        np_grid_add(grid, device->not_joined ? NP_STYLE_BAD : NP_STYLE_PLAIN,
                    np_figure_cell(device->rank), np_word_cell(device->host),
                    np_figure_cell(device->device), np_word_cell(device->state),
                    np_figure_cell(device->for_ns), np_word_cell(device->task),
                    np_word_cell(device->not_joined ? "not joined" : ""));
    }
    np_show_grid(display, grid);
    np_show_rest(display, devices->len, shown, false);
}
