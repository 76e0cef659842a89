#include "capture/write/anchors.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>

#define HEADING "# 1 host_ticks clock_monotonic_raw device_ticks device_monotonic_raw round_trip_ns"
#define SHORTEST_INTERVAL_NS (20 * NP_NS_PER_MS)
#define LONGEST_INTERVAL_NS (5 * NP_NS_PER_S)

enum {
    FIELDS = 5,
    LINE_SIZE_MAX = 256,
    READING_NOISE_NS = 500,
};

GArray *np_anchors_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(NpAnchor));
}

/* The counter that drifts against the host's CLOCK_MONOTONIC_RAW. */
static double ticks_between(const NpAnchor *from, const NpAnchor *to)
{
    return (double)(from->device_ticks ? to->device_ticks - from->device_ticks
                                       : to->host_ticks - from->host_ticks);
}

/* By how much interpolating between its neighbours would miss an anchor. */
static double interpolation_error_ns(const NpAnchor *anchor)
{
    const NpAnchor *before = anchor - 1, *after = anchor + 1;
    double share = ticks_between(before, anchor) / MAX(ticks_between(before, after), 1);
    return fabs(share * (double)(after->monotonic_raw_ns - before->monotonic_raw_ns) -
                (double)(anchor->monotonic_raw_ns - before->monotonic_raw_ns));
}

/*
 * A storage limit keeps only the latest records, so an error weighs less as it ages. The noise
 * grows with the gap that would be left, or a straight stretch would lose every anchor in it.
 */
static guint least_needed(const GArray *anchors)
{
    const NpAnchor *all = (const NpAnchor *)anchors->data;
    int64_t now_ns = all[anchors->len - 1].monotonic_raw_ns;
    guint least = 1;
    double least_cost = INFINITY;
    for (guint i = 1; i + 1 < anchors->len; i++) {
        double gap_ns = (double)(all[i + 1].monotonic_raw_ns - all[i - 1].monotonic_raw_ns);
        double noise_ns = READING_NOISE_NS * gap_ns / LONGEST_INTERVAL_NS;
        double cost = (interpolation_error_ns(&all[i]) + noise_ns) /
                      (double)MAX(now_ns - all[i].monotonic_raw_ns, 1);
        if (cost < least_cost) {
            least_cost = cost;
            least = i;
        }
    }
    return least;
}

void np_anchors_add(GArray *anchors, const NpAnchor *anchor)
{
    g_array_append_vals(anchors, anchor, 1);
    if (anchors->len > NP_ANCHORS_MAX)
        g_array_remove_index(anchors, least_needed(anchors));
}

int64_t np_anchors_interval_ns(int64_t elapsed_ns)
{
    return CLAMP(elapsed_ns, SHORTEST_INTERVAL_NS, LONGEST_INTERVAL_NS);
}

char *np_anchors_format(const GArray *anchors)
{
    GString *text = g_string_new(HEADING "\n");
    for (guint i = 0; i < anchors->len; i++) {
        const NpAnchor *anchor = &g_array_index(anchors, NpAnchor, i);
        g_string_append_printf(text,
                               "%" PRIu64 " %" PRId64 " %" PRIu64 " %" PRId64 " %" PRId64 "\n",
                               anchor->host_ticks, anchor->monotonic_raw_ns, anchor->device_ticks,
                               anchor->device_monotonic_ns, anchor->round_trip_ns);
    }
    return g_string_free(text, FALSE);
}

static gboolean parse_anchor(const char *line, NpAnchor *anchor)
{
    g_auto(GStrv) words = g_strsplit(line, " ", FIELDS + 1);
    guint64 values[FIELDS];
    if (g_strv_length(words) != FIELDS)
        return FALSE;
    for (size_t i = 0; i < FIELDS; i++)
        if (!g_ascii_string_to_unsigned(words[i], 10, 0, G_MAXUINT64, &values[i], NULL))
            return FALSE;
    *anchor = (NpAnchor){values[0], (int64_t)values[1], values[2], (int64_t)values[3],
                         (int64_t)MIN(values[4], (uint64_t)(3600 * NP_NS_PER_S))};
    return TRUE;
}

static gboolean parse_line(const char *start, size_t length, GArray *anchors)
{
    if (length > LINE_SIZE_MAX || memchr(start, '\0', length))
        return FALSE;
    g_autofree char *line = g_strstrip(g_strndup(start, length));
    NpAnchor anchor;
    if (!*line || g_str_has_suffix(line, HEADING)) /* An editor may have put a mark before it. */
        return TRUE;
    if (anchors->len == NP_ANCHORS_MAX || !parse_anchor(line, &anchor))
        return FALSE;
    g_array_append_val(anchors, anchor);
    return TRUE;
}

GArray *np_anchors_parse(const char *text, size_t size, int64_t *damage)
{
    GArray *anchors = np_anchors_new();
    *damage = -1;
    for (size_t offset = 0, length; offset < size; offset += length + 1) {
        const char *end = memchr(text + offset, '\n', size - offset);
        length = end ? (size_t)(end - text) - offset : size - offset;
        /* A line without its newline may have lost digits. */
        if ((!end || !parse_line(text + offset, length, anchors)) && *damage < 0)
            *damage = (int64_t)offset;
    }
    return anchors;
}
