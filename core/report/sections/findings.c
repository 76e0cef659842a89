/* What stands out, and what would fill the gaps in the report. */
#include "report/sections/parts.h"

#define NOTABLE_IDLE_SHARE 0.25

static void show_finding(NpDisplay *display, const NpReport *report, const NpFinding *finding)
{
    guint captures = report->captures->len;
    np_show_words(display, NP_STYLE_NOTABLE, "%s%s.", display->is_page ? "" : "* ",
                  np_or_unknown(finding->title));
    np_show_words(display, NP_STYLE_PLAIN, " %s", np_or_unknown(finding->evidence));
    if (report->runs->len > 0 && !isnan(finding->captures))
        np_show_words(display, NP_STYLE_PLAIN,
                      " (These figures are of %sthe run '%s'; seen in %s of %u captures.)",
                      captures > report->runs->len ? "one capture of " : "",
                      np_run_label(report, np_list_at(report->captures, finding->capture)),
                      np_whole(finding->captures).text, captures);
    else if (captures > 1 && !isnan(finding->captures))
        np_show_words(display, NP_STYLE_PLAIN,
                      " (Seen in %s of %u captures; these are the worst figures.)",
                      np_whole(finding->captures).text, captures);
    np_show_line(display, NP_STYLE_PLAIN, " %s", np_or_unknown(finding->advice));
}

/* The largest idle share of a device whose launches are not known, if it is notable; else NaN. */
static double unexplained_idling(const NpReport *report)
{
    double share = NAN;
    NP_EACH (const NpDigest, capture, report->captures) {
        NP_EACH (const NpDeviceDigest, device, capture->devices) {
            if (capture->host_calls == 0 && device->time && !(device->time->starved_gaps > 0))
                share = fmax(share, device->time->idle_ns / device->time->span_ns);
        }
    }
    return share >= NOTABLE_IDLE_SHARE ? share : NAN;
}

void np_show_findings(NpDisplay *display, const NpReport *report,
                      const NpShowOptions *options G_GNUC_UNUSED)
{
    double idle_share = unexplained_idling(report);
    bool none = report->findings->len == 0 && isnan(idle_share);
    if (report->captures->len == 0 || (none && !(report->lists[NP_LIST_OPERATORS].count > 0)))
        return;
    if (!display->is_page) {
        np_show_end_line(display);
        np_show_words(display, NP_STYLE_HEADING, "Findings");
        np_show_words(display, NP_STYLE_PLAIN, "%s", none ? ":" : "");
    }
    if (none)
        np_show_words(display, NP_STYLE_PLAIN, "%s stands out%s.",
                      display->is_page ? "Nothing" : " nothing",
                      report->complete ? "" : " in what is left");
    np_show_end_line(display);
    NP_EACH (const NpFinding, finding, report->findings)
        show_finding(display, report, finding);
    if (!isnan(idle_share))
        np_show_line(
            display, NP_STYLE_PLAIN,
            "%sA device is idle %s of the time. Without the host's calls, the cause cannot "
            "be told.",
            display->is_page ? "" : "* ", np_percent(idle_share).text);
}

void np_show_hints(NpDisplay *display, const NpReport *report,
                   const NpShowOptions *options G_GNUC_UNUSED)
{
    if (report->hints->len == 0)
        return;
    np_show_end_line(display);
    np_show_line(display, NP_STYLE_HEADING, "To fill in what is N/A");
    NP_EACH (char *, hint, report->hints)
        np_show_line(display, NP_STYLE_PLAIN, "%s%s", display->is_page ? "" : "* ",
                     np_or_unknown(*hint));
}
