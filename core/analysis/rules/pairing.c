#include "analysis/rules/pairing.h"

#include "base/map.h"

#include <stdlib.h>

/* Most tasks end before the next one starts, so the newest edge waits outside the map. */
struct NpPairing {
    NpEdge newest;
    bool has_newest;
    size_t limit;
    NpMap others; /* NpEdge */
};

NpPairing *np_pairing_new(size_t limit)
{
    NpPairing *pairing = malloc(sizeof *pairing);
    if (pairing)
        *pairing = (NpPairing){.limit = limit, .others = NP_MAP(NpEdge, limit)};
    return pairing;
}

void np_pairing_free(NpPairing *pairing)
{
    if (pairing)
        np_map_clear(&pairing->others);
    free(pairing);
}

static NpMapKey map_key(NpTaskKey key)
{
    return (NpMapKey){key.context, np_map_key(key.stream, key.task)};
}

static bool belong_together(const NpEdge *a, const NpEdge *b)
{
    if (a->is_end == b->is_end)
        return false;
    return a->is_end ? b->ticks <= a->ticks : a->ticks <= b->ticks;
}

/*
 * An edge has just been stored field by field. A wider load, which the compiler would choose, must
 * wait for those stores to reach the cache, and that took longer than all the rest of a pairing.
 */
static void copy_edge(NpEdge *to, const volatile NpEdge *from)
{
    to->key.stream = from->key.stream;
    to->key.task = from->key.task;
    to->key.context = from->key.context;
    to->ticks = from->ticks;
    to->tag = from->tag;
    to->is_end = from->is_end;
}

static NpPairingResult keep(NpPairing *pairing, const NpEdge *edge)
{
    if (pairing->others.count + pairing->has_newest >= pairing->limit)
        return NP_PAIRING_FULL;
    if (pairing->has_newest) {
        NpEdge *place = np_map_put_wide(&pairing->others, map_key(pairing->newest.key));
        if (!place)
            return NP_PAIRING_FULL;
        *place = pairing->newest;
    }
    copy_edge(&pairing->newest, edge);
    pairing->has_newest = true;
    return NP_PAIRING_WAITS;
}

NpPairingResult np_pairing_add(NpPairing *pairing, const NpEdge *edge, NpEdge *other)
{
    bool is_newest = pairing->has_newest && np_task_keys_equal(pairing->newest.key, edge->key);
    NpEdge *waiting =
        is_newest ? &pairing->newest : np_map_find_wide(&pairing->others, map_key(edge->key));
    if (!waiting)
        return keep(pairing, edge);
    copy_edge(other, waiting);
    if (!belong_together(edge, other)) {
        *waiting = *edge;
        return NP_PAIRING_REPLACED;
    }
    if (is_newest)
        pairing->has_newest = false;
    else
        np_map_remove(&pairing->others, waiting);
    return NP_PAIRING_PAIRED;
}

void np_pairing_visit(const NpPairing *pairing, void (*visit)(const NpEdge *edge, void *user),
                      void *user)
{
    size_t cursor = 0;
    for (const NpEdge *edge; (edge = np_map_next(&pairing->others, &cursor));)
        visit(edge, user);
    if (pairing->has_newest)
        visit(&pairing->newest, user);
}

size_t np_pairing_drain(NpPairing *pairing, void (*visit)(const NpEdge *edge, void *user),
                        void *user)
{
    size_t count = pairing->others.count + pairing->has_newest;
    if (visit)
        np_pairing_visit(pairing, visit, user);
    np_map_clear(&pairing->others);
    pairing->has_newest = false;
    return count;
}
