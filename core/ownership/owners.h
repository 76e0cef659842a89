/* Who can ask for a file capture, and what follows from who asked. */
#pragma once

#include <stdbool.h>

typedef enum {
    NP_ASKED_BY_NOBODY,
    NP_ASKED_BY_INI,
    NP_ASKED_BY_ENVIRONMENT,
    NP_ASKED_BY_INIT, /* The data of MsprofInit. */
    NP_ASKED_BY_PURE_CPU,
    NP_ASKED_BY_ACLPROF,
    NP_ASKED_BY_ATTACH,
    NP_ASKED_BY_RECORDER, /* Records in a session of its own, beside whoever has the main one. */
} NpAsker;

typedef struct {
    bool yields;       /* Any other asker takes the capture over. Otherwise the first keeps it. */
    bool standing;     /* The machine's order, not the job's: `op` and a refusal outrank it. */
    bool fails_device; /* Opening a device fails when the capture cannot be made. */
    bool host_only;    /* It starts at once, without a device. */
    bool finalizes;    /* One STOP names all devices and bits, and the asker sends FINALIZE. */
    bool inherited;    /* A forked child that opens a device gets a capture of its own. */
    bool background;   /* It records into a ring, and leaves the stamps and the filter to the main
                          one. */
} NpOwner;

const NpOwner *np_owner(NpAsker asker);
