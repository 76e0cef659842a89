/* What ranks learn from the collectives that they share: who comes late, and how clocks differ. */
#pragma once

#include "report/json.h"

typedef struct {
    double delay_ns; /* How much longer than itself the other ranks typically waited, in all. */
    size_t shared;   /* Of its sampled collectives, how many another rank has too. */
    size_t last;     /* In how many of those it waited least. */
    /* Added to a time since its capture's start, it gives one since the reference's. NaN: unknown.
     */
    double shift_ns;
    double uncertainty_ns;
} NpStanding;

typedef struct NpMeetings NpMeetings;

NpMeetings *np_meetings_new(void);
void np_meetings_free(NpMeetings *self);

/* Adds the next member, from the `meetings` of a device's digest. */
void np_meetings_add(NpMeetings *self, json_object *sample);

/* One for each member, in the order of adding. Clocks are set by the member `reference`. */
NpStanding *np_meetings_compare(NpMeetings *self, size_t reference);
