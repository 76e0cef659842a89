#include "report/ranks/matching.h"

#include <math.h>

#include "report/ranks/waits.h"
#include "report/statistics.h"
#include "table/row-set.h"

#define MOST 0.9          /* A share of the collectives. */
#define MOST_DRIFT 300e-6 /* The largest drift between two devices' clocks, as a ratio. */
#define END_JITTER_NS 50e3
#define TASK_IDS 65536 /* Task ids wrap around here on most chips. */

/* One execution of a collective, which every rank of its group knows by one key. */
typedef struct {
    uint64_t key;
    GArray *waits_ns; /* One for each rank that has it. */
    double usual_wait_ns, least_wait_ns;
    bool placed;                   /* A rank with a known shift has it. */
    double end_ns, uncertainty_ns; /* On the reference's clock. */
    double task_id;
} Collective;

/* One rank's part in a collective. */
typedef struct {
    uint32_t collective;
    double end_ns, duration_ns, wait_ns, task_id;
} Part;

static GArray *list_parts(NpRowSet *collectives, const NpCollectiveSample *sample)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));
    guint count = MIN(MIN(sample->keys->len, sample->ends_ns->len),
                      MIN(sample->durations_ns->len, sample->waits_ns->len));
    for (guint i = 0; i < count; i++) {
        Part part = {.end_ns = g_array_index(sample->ends_ns, double, i),
                     .duration_ns = g_array_index(sample->durations_ns, double, i),
                     .wait_ns = g_array_index(sample->waits_ns, double, i)};
        const double *task_id = np_list_at(sample->task_ids, i);
        part.task_id = task_id ? *task_id : NAN;
        if (isnan(part.end_ns + part.duration_ns + part.wait_ns))
            continue;
        part.collective = np_row_set_add(collectives, &g_array_index(sample->keys, uint64_t, i));
        Collective *collective = np_row_set_row(collectives, part.collective);
        if (!collective->waits_ns)
            collective->waits_ns = np_doubles_new();
        np_doubles_add(collective->waits_ns, part.wait_ns);
        g_array_append_val(parts, part);
    }
    return parts;
}

/* Waits are durations on one device each, so no clock has to agree with another. */
static void measure_delay(const NpRowSet *collectives, const GArray *parts, double one_in,
                          NpStanding *standing)
{
    NP_EACH (const Part, part, parts) {
        const Collective *collective = np_row_set_row(collectives, part->collective);
        double delay_ns = MAX(collective->usual_wait_ns - part->wait_ns, 0);
        standing->shared += collective->waits_ns->len > 1;
        standing->last += delay_ns > 0 && part->wait_ns == collective->least_wait_ns;
        standing->delay_ns += delay_ns * one_in;
    }
    if (standing->shared == 0)
        standing->delay_ns = NAN;
}

static void place(const NpRowSet *collectives, const GArray *parts, const NpStanding *standing)
{
    NP_EACH (const Part, part, parts) {
        Collective *collective = np_row_set_row(collectives, part->collective);
        if (collective->placed)
            continue;
        collective->placed = true;
        collective->task_id = part->task_id;
        collective->end_ns = part->end_ns + standing->shift_ns;
        collective->uncertainty_ns = standing->uncertainty_ns;
    }
}

/* A rank's parts in the collectives that are placed, against those. The lists run side by side. */
typedef struct {
    GArray *times_ns, *shifts_ns, *transfers_ns;
    GArray *id_offsets; /* Only for the collectives whose task ids are known. */
    double inherited_ns;
} Overlay;

static void overlay_clear(Overlay *overlay)
{
    g_array_unref(overlay->times_ns);
    g_array_unref(overlay->shifts_ns);
    g_array_unref(overlay->transfers_ns);
    g_array_unref(overlay->id_offsets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overlay, overlay_clear)

static Overlay overlay_of(const NpRowSet *collectives, const GArray *parts)
{
    Overlay overlay = {np_doubles_new(), np_doubles_new(), np_doubles_new(), np_doubles_new()};
    NP_EACH (const Part, part, parts) {
        const Collective *collective = np_row_set_row(collectives, part->collective);
        if (!collective->placed)
            continue;
        np_doubles_add(overlay.times_ns, part->end_ns);
        np_doubles_add(overlay.shifts_ns, collective->end_ns - part->end_ns);
        np_doubles_add(overlay.transfers_ns, MAX(part->duration_ns - part->wait_ns, 0));
        double id_offset = collective->task_id - part->task_id;
        if (!isnan(id_offset))
            np_doubles_add(overlay.id_offsets,
                           fmod(fmod(id_offset, TASK_IDS) + TASK_IDS, TASK_IDS));
        overlay.inherited_ns = MAX(overlay.inherited_ns, collective->uncertainty_ns);
    }
    return overlay;
}

static double median_between(const GArray *values, guint first, guint end)
{
    g_autoptr(GArray) part = np_doubles_new();
    return np_median(g_array_append_vals(part, &g_array_index(values, double, first), end - first));
}

/* How far most ends lie from a shift that changes as steadily as clocks drift. */
static double scatter_without_drift(const Overlay *overlay)
{
    const GArray *times = overlay->times_ns, *shifts = overlay->shifts_ns;
    guint count = times->len, half = count / 2;
    double drift = (median_between(shifts, half, count) - median_between(shifts, 0, half)) /
                   (median_between(times, half, count) - median_between(times, 0, half));
    drift = isnan(drift) ? 0 : CLAMP(drift, -MOST_DRIFT, MOST_DRIFT);
    g_autoptr(GArray) rests = np_doubles_new();
    for (guint i = 0; i < count; i++)
        np_doubles_add(rests,
                       g_array_index(shifts, double, i) - drift * g_array_index(times, double, i));
    double middle = np_median(rests);
    NP_EACH (double, rest, rests)
        *rest = fabs(*rest - middle);
    return np_percentile(rests, (unsigned)(100 * MOST));
}

/* The offset that most of the task ids have, or NaN. */
static double usual_id_offset(const Overlay *overlay)
{
    double offset = np_percentile(overlay->id_offsets, 50), count = 0;
    NP_EACH (const double, other, overlay->id_offsets)
        count += *other == offset;
    return count >= MOST * overlay->id_offsets->len ? offset : NAN;
}

/*
 * Task ids count from the start of the process, so equal ones prove the match. Else the collectives
 * must end together. But those of a regular job also do when they are whole steps apart, so where
 * the ids suggest that, the hosts' clocks must agree too.
 */
static bool are_the_same(const Overlay *overlay, const NpRankSample *rank, bool all_placed)
{
    double id_offset = usual_id_offset(overlay);
    if (id_offset == 0 || (overlay->id_offsets->len == 0 && all_placed))
        return true;
    const GArray *times = overlay->times_ns;
    double transfer_ns = median_between(overlay->transfers_ns, 0, times->len);
    if (scatter_without_drift(overlay) > 2 * transfer_ns + END_JITTER_NS)
        return false;
    double spacing_ns =
        fabs(g_array_index(times, double, times->len - 1) - g_array_index(times, double, 0)) /
        (times->len * fmax(rank->sample->one_in, 1));
    return isnan(id_offset) || fabs(median_between(overlay->shifts_ns, 0, times->len) -
                                    rank->wall_shift_ns) < spacing_ns / 2;
}

/*
 * A collective ends on all its ranks at once, to within the time that its data takes. The scatter
 * of the ends about the shift holds the clocks' drift, too. So the uncertainty adds that scatter,
 * the time of the data, and the uncertainty of the ranks through which this one is aligned.
 */
static bool find_shift(const NpRowSet *collectives, const NpRankSample *rank, const GArray *parts,
                       NpStanding *standing)
{
    g_auto(Overlay) overlay = overlay_of(collectives, parts);
    guint count = overlay.shifts_ns->len;
    if (count == 0 ||
        !are_the_same(&overlay, rank, count == parts->len && count == collectives->rows->len))
        return false;
    standing->shift_ns = round(np_median(overlay.shifts_ns));
    NP_EACH (double, scatter, overlay.shifts_ns)
        *scatter = fabs(*scatter - standing->shift_ns);
    standing->uncertainty_ns = overlay.inherited_ns + np_median(overlay.transfers_ns) +
                               np_percentile(overlay.shifts_ns, 95);
    return true;
}

/* A rank that shares nothing with the reference is aligned through those that do. */
static void align_clocks(const NpRowSet *collectives, const NpRankSample *ranks,
                         const GPtrArray *parts, NpStanding *standings, size_t reference)
{
    standings[reference].shift_ns = standings[reference].uncertainty_ns = 0;
    place(collectives, parts->pdata[reference], &standings[reference]);
    for (bool progress = true; progress;) {
        progress = false;
        for (guint i = 0; i < parts->len; i++) {
            if (isnan(standings[i].shift_ns) &&
                find_shift(collectives, &ranks[i], parts->pdata[i], &standings[i])) {
                place(collectives, parts->pdata[i], &standings[i]);
                progress = true;
            }
        }
    }
}

bool np_match_collectives(const NpRankSample *ranks, size_t count, size_t reference,
                          NpStanding *standings)
{
    g_auto(NpRowSet) collectives = np_row_set(sizeof(Collective), sizeof(uint64_t));
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(parts, list_parts(&collectives, ranks[i].sample));
    /* The usual wait is the upper median: of two ranks, that of the one that was kept waiting. */
    NP_EACH (Collective, collective, collectives.rows) {
        collective->least_wait_ns = np_percentile(collective->waits_ns, 0);
        collective->usual_wait_ns = np_percentile(collective->waits_ns, 51);
    }
    for (size_t i = 0; i < count; i++) {
        standings[i] = (NpStanding){.shift_ns = NAN, .uncertainty_ns = NAN};
        measure_delay(&collectives, parts->pdata[i], fmax(ranks[i].sample->one_in, 1),
                      &standings[i]);
    }
    align_clocks(&collectives, ranks, parts, standings, reference);
    NP_EACH (Collective, collective, collectives.rows)
        g_array_unref(collective->waits_ns);

    bool matched = true;
    for (size_t i = 0; i < count; i++)
        matched &= standings[i].shared == 0 || !isnan(standings[i].shift_ns);
    if (!matched)
        np_compare_waits(ranks, count, standings);
    return matched;
}
