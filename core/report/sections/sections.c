#include "report/sections/sections.h"

#include "report/sections/parts.h"

/* In the page's order. One without a title continues the one before. */
static const struct {
    const char *title;
    NpSection *show;
    /* The order on a terminal, where the findings come late so as to stay in view. 0: not shown. */
    int terminal_place;
    bool adds_up; /* It sums the captures, which means nothing for separate runs. */
} sections[] = {
    {NULL, np_show_header, 10},
    {"Findings", np_show_findings, 70},
    {NULL, np_show_hang, 68},
    {"Runs", np_show_runs, 15},
    {"Ranks", np_show_ranks, 20},
    {NULL, np_show_straggler, 22},
    {"Where the device's time went", np_show_devices, 30},
    {"Operators", np_show_operators, 40, true},
    {"Efficiency", np_show_efficiency, 42, true},
    {"The framework's operators", np_show_framework_operators, 45, true},
    {"Memory", np_show_memory, 55, true},
    {"Kernels", np_show_kernels, 90},
    {"Longest idle gaps", np_show_gaps, 50, true},
    {"Collectives", np_show_collectives, 0, true},
    {"Host APIs", np_show_host_apis, 60, true},
    {"Completeness", np_show_completeness, 0},
    {NULL, np_show_hints, 80},
};

#define LAST_PLACE 100

static void show_section(size_t i, NpDisplay *display, const NpReport *report,
                         const NpShowOptions *options)
{
    if (sections[i].adds_up && report->runs->len > 0)
        return;
    if (sections[i].title)
        np_show_section(display, sections[i].title);
    sections[i].show(display, report, options);
}

void np_show_report(NpDisplay *display, const NpReport *report, const NpShowOptions *options)
{
    for (size_t i = 0; display->is_page && i < G_N_ELEMENTS(sections); i++)
        show_section(i, display, report, options);
    for (int place = 1; !display->is_page && place <= LAST_PLACE; place++) {
        for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
            if (sections[i].terminal_place == place)
                show_section(i, display, report, options);
        }
    }
}
