/* The text files in the `dump` folder of one profiled launch. */
#pragma once

#include "operator/plan.h"

#include <npuprof/channels.h>

#define NP_DUMP_FOLDER "dump"
#define NP_DUMP_FACTS "op_basic_info.txt"
#define NP_DUMP_RECORD "replay.ini"
#define NP_DUMP_BINARY "aicore_binary.o"
#define NP_DUMP_ADDRESS "pc_start_addr.txt"

#define NP_UNKNOWN (-1)

/* What the vendor records of a launch. A number may be NP_UNKNOWN, and a text NULL. */
typedef struct {
    char *name;
    char *soc;
    int64_t blocks, device, pid;
    int64_t current_mhz, rated_mhz;
    int64_t mc2, lccl, simt;
} NpLaunchFacts;

gboolean np_launch_facts_write(const NpLaunchFacts *facts, const char *dump, GError **error);

/* Clear the facts afterwards, even on failure. What is absent or unreadable is unknown. */
gboolean np_launch_facts_read(NpLaunchFacts *facts, const char *dump, GError **error);
void np_launch_facts_clear(NpLaunchFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpLaunchFacts, np_launch_facts_clear)

/* What we record besides, so that the dump can be read whatever the tables of a later release. */
typedef struct {
    uint32_t format; /* The version of the file that it was read from. */
    GStrv metrics;   /* NULL if none is known. */
    NpPassTable table;
    uint32_t runs;               /* How many passes there are, of every kind. */
    uint32_t counter_khz, cores; /* 0 where unknown. */
    int chip_id;
    char *simulation;    /* The simulator's label, or NULL. */
    GHashTable *missing; /* Why a pass failed, by its label. */
} NpReplayRecord;

gboolean np_replay_record_write(const char *dump, const NpOpRequest *request, const NpPlan *plan,
                                const npuprof_device *device, GError **error);

/* Adds to the record why something, such as a pass, is missing. */
void np_replay_record_missing(const char *dump, const char *label, const char *reason);

/* A record with no passes and nothing known. */
NpReplayRecord *np_replay_record_new(void);
NpReplayRecord *np_replay_record_read(const char *dump, GError **error);
void np_replay_record_free(NpReplayRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpReplayRecord, np_replay_record_free)

/* These never raise SIGXFSZ, so the program's own threads may call them. */
gboolean np_dump_write(const char *folder, const char *name, const void *bytes, size_t size,
                       GError **error);
gboolean np_dump_append_line(const char *folder, const char *name, const char *line);

/* Whether a file may grow to this size. Otherwise errno says so. */
bool np_dump_may_reach(uint64_t size);
