#include "report/ranks/ranks.h"

#include "report/digest/parts.h"
#include "report/ranks/matching.h"
#include "report/words.h"

#define MAX_RANKS 65536 /* A damaged group size must not make the list of the missing endless. */

static void add_row(GArray *rows, const NpDigest *capture, size_t index,
                    const NpDeviceDigest *device)
{
    NpRank *row = np_list_add(rows, &np_rank_schema);
    row->rank = device->rank;
    row->capture = (double)index;
    row->device = device->id;
    row->host = g_strdup(capture->host);
    row->complete = capture->complete;
    if (device->time) {
        row->span_ns = device->time->span_ns;
        row->compute_ns = device->time->compute_ns;
        row->exposed_ns = device->time->exposed_ns;
        row->idle_ns = device->time->idle_ns;
    }
    row->step_ns = device->steps ? device->steps->median_ns : NAN;
    row->wait_ns = device->wait_ns;
}

static int by_rank(const void *left, const void *right)
{
    const NpRank *a = left, *b = right;
    int order = np_compare_descending(-a->rank, -b->rank);
    order = order ? order : np_compare_descending(b->capture, a->capture);
    return order ? order : np_compare_descending(-a->device, -b->device);
}

/* The lowest rank among those that took part in a collective. */
static size_t choose_reference(const GArray *list)
{
    const NpRank *rows = (NpRank *)list->data;
    size_t best = 0;
    for (size_t i = 1; i < list->len; i++) {
        int communicates = !isnan(rows[i].wait_ns) - !isnan(rows[best].wait_ns);
        if (communicates > 0 || (communicates == 0 && by_rank(&rows[i], &rows[best]) < 0))
            best = i;
    }
    return best;
}

static int64_t start_of(const NpReport *report, const NpRank *row)
{
    return ((const NpDigest *)np_list_at(report->captures, row->capture))->start_unix_ns;
}

/* `samples` are in the order of the rows. */
static void set_standings(const NpReport *report, NpRanks *ranks, const GPtrArray *samples)
{
    NpRank *rows = (NpRank *)ranks->rows->data;
    size_t reference = choose_reference(ranks->rows);
    NpCommonClock *clock = &ranks->clock;
    clock->reference = rows[reference].rank;
    clock->origin_unix_ns = start_of(report, &rows[reference]);
    clock->unaligned = 0;
    g_autofree NpRankSample *inputs = g_new(NpRankSample, samples->len);
    for (size_t i = 0; i < samples->len; i++)
        inputs[i] =
            (NpRankSample){samples->pdata[i],
                           (double)np_elapsed(clock->origin_unix_ns, start_of(report, &rows[i]))};
    g_autofree NpStanding *standings = g_new(NpStanding, samples->len);
    ranks->unmatched = !np_match_collectives(inputs, samples->len, reference, standings);
    for (size_t i = 0; i < samples->len; i++) {
        const NpStanding *standing = &standings[i];
        NpRank *row = &rows[i];
        double by_wall_clock_ns = inputs[i].wall_shift_ns;
        row->delay_ns = standing->delay_ns;
        row->compared = (double)standing->shared;
        row->came_last = standing->last;
        row->clock_offset_ns = by_wall_clock_ns - standing->shift_ns;
        row->clock_uncertainty_ns = standing->uncertainty_ns;
        row->shift_ns = isnan(standing->shift_ns) ? by_wall_clock_ns : standing->shift_ns;
        clock->unaligned += !!isnan(standing->shift_ns);
        if (i != reference && !ranks->unmatched)
            clock->uncertainty_ns = fmax(clock->uncertainty_ns, standing->uncertainty_ns);
    }
}

static char *describe_clock(const NpCommonClock *clock, bool unmatched)
{
    if (unmatched)
        return g_strdup_printf(
            "The captures do not seem to begin at the same collective, so waits are compared by "
            "their means. For %.0f rank%s the host's clock stands, and the uncertainty is unknown.",
            clock->unaligned, np_plural(clock->unaligned));
    if (isnan(clock->uncertainty_ns))
        return g_strdup("The ranks share no collective whose waits are known, so each keeps its "
                        "host's clock: the uncertainty is unknown.");
    GString *text = g_string_new(NULL);
    g_string_append_printf(
        text, "Clocks are aligned by the ends of shared collectives, with an uncertainty of %s.",
        np_duration(clock->uncertainty_ns).text);
    if (clock->unaligned > 0)
        g_string_append_printf(
            text,
            " For %.0f rank%s without one, the host's clock stands and the uncertainty is unknown.",
            clock->unaligned, np_plural(clock->unaligned));
    return g_string_free(text, FALSE);
}

/* Finds the ranks that are absent. The rows must be sorted. */
static void find_absent(const NpReport *report, NpRanks *ranks)
{
    g_autofree unsigned *seen = g_new0(unsigned, MAX_RANKS);
    NP_EACH (const NpRank, row, ranks->rows) {
        if (!(row->rank >= 0 && row->rank < MAX_RANKS))
            continue;
        const NpDeviceDigest *device = np_rank_device(report, row);
        ranks->expected =
            fmax(ranks->expected, fmax(row->rank + 1, device ? device->group_size : NAN));
        if (++seen[(size_t)row->rank] == 2)
            np_doubles_add(ranks->repeated, row->rank);
        if (!row->complete)
            np_doubles_add(ranks->incomplete, row->rank);
    }
    for (int rank = 0; rank < ranks->expected && rank < MAX_RANKS; rank++) {
        if (!seen[rank])
            np_doubles_add(ranks->missing, rank);
    }
}

void np_report_ranks(NpReport *report)
{
    NpRanks *ranks = np_record_new(&np_ranks_schema);
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    for (guint i = 0; i < report->captures->len; i++) {
        const NpDigest *capture = &g_array_index(report->captures, NpDigest, i);
        NP_EACH (NpDeviceDigest, device, capture->devices) {
            add_row(ranks->rows, capture, i, device);
            g_ptr_array_add(samples, &device->sample);
        }
    }
    if (samples->len < 2) {
        np_record_free(&np_ranks_schema, ranks);
        return;
    }
    set_standings(report, ranks, samples);
    np_record_settle(&np_ranks_schema, ranks);
    ranks->clock.text = describe_clock(&ranks->clock, ranks->unmatched);
    g_array_sort(ranks->rows, by_rank);
    find_absent(report, ranks);
    report->ranks = ranks;
}
