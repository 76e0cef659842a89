/* What each device of a job that hangs was running. */
#include "report/ranks/device-state.h"
#include "report/sections/parts.h"

#define FEWEST_DEVICES_SHOWN 16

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
