/*
 * Pairs forward operators with their backward nodes by sequence number. Nested operators share a
 * number: as in torch_npu, the timeline links the innermost and the database the outermost.
 */
#include "profile.h"

/* The operators of one pass that have one sequence number. */
typedef struct {
    bool is_known;
    Sequenced last_to_start, last_to_end;
} Side;

static void link_pair(const Profile *profile, const Side sides[2], int64_t *pairs)
{
    if (!sides[0].is_known || !sides[1].is_known)
        return;
    Sorter *links = profile->sorted[GRADIENT_LINKS];
    for (size_t i = 0; i < 2; i++) {
        sorter_add(links, &(GradientLink){sides[i].last_to_end.id, *pairs});
        if (sides[0].last_to_start.thread != sides[1].last_to_start.thread)
            sorter_add(links, &(GradientLink){sides[i].last_to_start.id, NONE});
    }
    ++*pairs;
}

void link_gradients(Profile *profile)
{
    Sorter *operators = profile->sorted[SEQUENCED];
    int64_t pairs = 0;
    for (const Sequenced *next = sorter_rewind(operators); next;) {
        Side sides[2] = {0};
        for (int64_t sequence = next->sequence; next && next->sequence == sequence;
             next = sorter_next(operators)) {
            Side *side = &sides[next->is_backward];
            side->last_to_start = *next;
            if (!side->is_known || next->end_ns > side->last_to_end.end_ns)
                side->last_to_end = *next;
            side->is_known = true;
        }
        link_pair(profile, sides, &pairs);
    }
}
