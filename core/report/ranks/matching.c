#include "report/ranks/matching.h"

#include <math.h>

#include "report/statistics.h"
#include "table/row-set.h"

/* One execution of a collective, which every rank of its group knows by one key. */
typedef struct {
    uint64_t key;
    GArray *waits_ns; /* One for each rank that has it. */
    double usual_wait_ns, least_wait_ns;
    bool placed;                   /* A rank with a known shift has it. */
    double end_ns, uncertainty_ns; /* On the reference's clock. */
} Collective;

/* One rank's part in a collective. */
typedef struct {
    uint32_t collective;
    double end_ns, duration_ns, wait_ns;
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
        collective->end_ns = part->end_ns + standing->shift_ns;
        collective->uncertainty_ns = standing->uncertainty_ns;
    }
}

/*
 * A collective ends on all its ranks at once, to within the time that its data takes. The scatter
 * of the ends about the shift holds the clocks' drift, too.
 */
static bool find_shift(const NpRowSet *collectives, const GArray *parts, NpStanding *standing)
{
    g_autoptr(GArray) shifts = np_doubles_new();
    g_autoptr(GArray) transfers = np_doubles_new();
    double inherited_ns = 0;
    NP_EACH (const Part, part, parts) {
        const Collective *collective = np_row_set_row(collectives, part->collective);
        if (!collective->placed)
            continue;
        np_doubles_add(shifts, collective->end_ns - part->end_ns);
        np_doubles_add(transfers, MAX(part->duration_ns - part->wait_ns, 0));
        inherited_ns = MAX(inherited_ns, collective->uncertainty_ns);
    }
    if (shifts->len == 0)
        return false;
    standing->shift_ns = round(np_median(shifts));
    NP_EACH (double, scatter, shifts)
        *scatter = fabs(*scatter - standing->shift_ns);
    standing->uncertainty_ns = inherited_ns + np_median(transfers) + np_percentile(shifts, 95);
    return true;
}

/* A rank that shares nothing with the reference is aligned through those that do. */
static void align_clocks(const NpRowSet *collectives, const GPtrArray *ranks, NpStanding *standings,
                         size_t reference)
{
    standings[reference].shift_ns = standings[reference].uncertainty_ns = 0;
    place(collectives, ranks->pdata[reference], &standings[reference]);
    for (bool progress = true; progress;) {
        progress = false;
        for (guint i = 0; i < ranks->len; i++) {
            if (isnan(standings[i].shift_ns) &&
                find_shift(collectives, ranks->pdata[i], &standings[i])) {
                place(collectives, ranks->pdata[i], &standings[i]);
                progress = true;
            }
        }
    }
}

NpStanding *np_match_collectives(const NpCollectiveSample *const *samples, size_t count,
                                 size_t reference)
{
    g_auto(NpRowSet) collectives = np_row_set(sizeof(Collective), sizeof(uint64_t));
    g_autoptr(GPtrArray) ranks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(ranks, list_parts(&collectives, samples[i]));
    /* The usual wait is the upper median: of two ranks, that of the one that was kept waiting. */
    NP_EACH (Collective, collective, collectives.rows) {
        collective->least_wait_ns = np_percentile(collective->waits_ns, 0);
        collective->usual_wait_ns = np_percentile(collective->waits_ns, 51);
    }
    NpStanding *standings = g_new(NpStanding, count);
    for (size_t i = 0; i < count; i++) {
        standings[i] = (NpStanding){.shift_ns = NAN, .uncertainty_ns = NAN};
        measure_delay(&collectives, ranks->pdata[i], fmax(samples[i]->one_in, 1), &standings[i]);
    }
    align_clocks(&collectives, ranks, standings, reference);
    NP_EACH (Collective, collective, collectives.rows)
        g_array_unref(collective->waits_ns);
    return standings;
}
