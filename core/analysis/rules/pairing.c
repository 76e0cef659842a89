#include "analysis/rules/pairing.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 64

typedef struct {
    NpEdge edge;
    bool used;
} Slot;

/* Open addressing, at most half full. */
struct NpPairing {
    Slot *slots;
    size_t mask;
    size_t count;
    size_t limit;
};

NpPairing *np_pairing_new(size_t limit)
{
    NpPairing *pairing = malloc(sizeof *pairing);
    Slot *slots = calloc(FIRST_CAPACITY, sizeof *slots);
    if (!pairing || !slots) {
        free(pairing);
        free(slots);
        return NULL;
    }
    *pairing = (NpPairing){.slots = slots, .mask = FIRST_CAPACITY - 1, .limit = limit};
    return pairing;
}

void np_pairing_free(NpPairing *pairing)
{
    if (pairing)
        free(pairing->slots);
    free(pairing);
}

static size_t home_of(const NpPairing *pairing, const NpTaskKey *key)
{
    uint64_t mixed = ((uint64_t)key->stream << 32 | key->task) * UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 29 ^ key->context) * UINT64_C(0xBF58476D1CE4E5B9);
    return (mixed >> 32) & pairing->mask;
}

/* The slot that holds the key, or the free one where it would go. */
static Slot *find_slot(const NpPairing *pairing, const NpTaskKey *key)
{
    for (size_t i = home_of(pairing, key);; i = (i + 1) & pairing->mask) {
        Slot *slot = &pairing->slots[i];
        if (!slot->used || np_task_keys_equal(slot->edge.key, *key))
            return slot;
    }
}

static bool grow(NpPairing *pairing)
{
    size_t old_capacity = pairing->mask + 1;
    Slot *old = pairing->slots;
    Slot *slots = calloc(old_capacity * 2, sizeof *slots);
    if (!slots)
        return false;
    pairing->slots = slots;
    pairing->mask = old_capacity * 2 - 1;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].used)
            *find_slot(pairing, &old[i].edge.key) = old[i];
    free(old);
    return true;
}

/* Moves later slots back into the hole, so that no search stops short at it. */
static void remove_slot(NpPairing *pairing, const Slot *slot)
{
    size_t mask = pairing->mask;
    size_t hole = (size_t)(slot - pairing->slots);
    for (size_t i = (hole + 1) & mask; pairing->slots[i].used; i = (i + 1) & mask) {
        size_t home = home_of(pairing, &pairing->slots[i].edge.key);
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            pairing->slots[hole] = pairing->slots[i];
            hole = i;
        }
    }
    pairing->slots[hole].used = false;
    pairing->count--;
}

static bool belong_together(const NpEdge *a, const NpEdge *b)
{
    if (a->is_end == b->is_end)
        return false;
    return a->is_end ? b->ticks <= a->ticks : a->ticks <= b->ticks;
}

NpPairingResult np_pairing_add(NpPairing *pairing, const NpEdge *edge, NpEdge *other)
{
    Slot *slot = find_slot(pairing, &edge->key);
    if (slot->used) {
        *other = slot->edge;
        if (belong_together(edge, other)) {
            remove_slot(pairing, slot);
            return NP_PAIRING_PAIRED;
        }
        slot->edge = *edge;
        return NP_PAIRING_REPLACED;
    }
    if (pairing->count >= pairing->limit)
        return NP_PAIRING_FULL;
    if (pairing->count > pairing->mask / 2) {
        if (!grow(pairing))
            return NP_PAIRING_FULL;
        slot = find_slot(pairing, &edge->key);
    }
    *slot = (Slot){.edge = *edge, .used = true};
    pairing->count++;
    return NP_PAIRING_WAITS;
}

void np_pairing_visit(const NpPairing *pairing, void (*visit)(const NpEdge *edge, void *user),
                      void *user)
{
    for (size_t i = 0; i <= pairing->mask; i++)
        if (pairing->slots[i].used)
            visit(&pairing->slots[i].edge, user);
}

size_t np_pairing_drain(NpPairing *pairing, void (*visit)(const NpEdge *edge, void *user),
                        void *user)
{
    size_t count = pairing->count;
    if (visit)
        np_pairing_visit(pairing, visit, user);
    memset(pairing->slots, 0, (pairing->mask + 1) * sizeof *pairing->slots);
    pairing->count = 0;
    return count;
}
