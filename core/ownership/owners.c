#include "ownership/owners.h"

static const NpOwner owners[] = {
    [NP_ASKED_BY_NOBODY] = {.yields = true},
    [NP_ASKED_BY_INI] = {.yields = true, .standing = true, .inherited = true},
    [NP_ASKED_BY_ENVIRONMENT] = {.inherited = true},
    [NP_ASKED_BY_INIT] = {.fails_device = true, .inherited = true},
    [NP_ASKED_BY_PURE_CPU] = {.host_only = true},
    [NP_ASKED_BY_ACLPROF] = {.finalizes = true, .inherited = true},
    [NP_ASKED_BY_ATTACH] = {0},
    [NP_ASKED_BY_RECORDER] = {.standing = true, .background = true},
};

const NpOwner *np_owner(NpAsker asker)
{
    return &owners[asker];
}
