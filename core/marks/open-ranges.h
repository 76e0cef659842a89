/*
 * The mstx ranges that have started and not ended. Any thread may end one. No lock is taken, and
 * memory is allocated only when more ranges are open, or a message is longer, than ever before.
 */
#pragma once

#include <npuprof/module.h>
#include <stdatomic.h>

/* Ids that a thread takes at once, so that threads share no counter. */
#define NP_MARK_ID_BLOCK 1024

typedef struct {
    /* The open range's id. Other values mean that the place is free, or in one thread's hands. */
    _Atomic uint64_t id;
    npuprof_mark mark; /* Its message is a copy. */
    unsigned takers;   /* A bit for each sink that recorded its start. */
    uint64_t foreign_id;
    char *long_text; /* Stays with the place, for later long messages. */
    size_t long_capacity;
    char text[128];
} NpOpenRange;

/* A place with a copy of the mark, for the caller to publish or release. NULL if there is none. */
NpOpenRange *np_open_range_new(const npuprof_mark *mark);

/* Makes the range visible to np_open_range_take. */
void np_open_range_publish(NpOpenRange *range);

/* Takes the open range with this id, for the caller to release. NULL if there is none. */
NpOpenRange *np_open_range_take(uint64_t id);

void np_open_range_release(NpOpenRange *range);
