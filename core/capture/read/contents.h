/* What an open capture holds: its folders, their metadata and the slices of their streams. */
#pragma once

#include <stdbool.h>

#include "capture/read/completeness.h"
#include "capture/read/timebase.h"
#include "capture/write/account.h"

#define NP_HOST_FOLDER (-1)
#define NP_MAX_STREAMS 4096 /* The most that a capture may have. */

typedef struct NpFolder NpFolder;

/* A file, or a part of one, that holds a piece of a stream. */
typedef struct {
    char *path;
    uint64_t number;
    uint64_t size;
    /* The data, if a dead job left it in its pool and not in a file; else NULL. */
    const uint8_t *bytes;
    gboolean after_gap; /* What came before it is missing or cut short. */
    gboolean closed;    /* Its writer finished it, and it still has that size. */
    gboolean ends_run;  /* Its channel was stopped here, so sequence numbers start anew. */
} NpSlice;

typedef struct {
    char *name; /* Without device and slice: "aging.api_event.data", "hbm.data". */
    const NpFolder *folder;
    GArray *slices; /* NpSlice, in order. */
    NpStreamCounts *counts;
    uint64_t first_slice; /* Above 0 where the oldest may have aged out. */
    unsigned listed;      /* How many damaged places have been listed as problems. */
} NpStream;

/* Called from any thread with the bytes read since its last call. */
typedef struct {
    void (*advance)(uint64_t bytes, void *user);
    void *user;
} NpReadProgress;

/* `host` or `device_<d>`. A number that the metadata lacks is 0, and a text NULL. */
struct NpFolder {
    char *path;
    char *name;
    int device; /* The device's id, or NP_HOST_FOLDER. */
    NpCompleteness *completeness;
    GPtrArray *streams; /* NpStream, sorted by name. */
    GHashTable *info;   /* info.json as text; keys of its CPU and DeviceInfo objects too. */
    GHashTable *sample; /* sample.json as text. */

    int64_t start_ns;           /* Unix time, like all times here. */
    int64_t end_ns;             /* 0 if the job never stopped. */
    int64_t channels_on_ns;     /* When the recording of the device began; 0 if not known. */
    NpTimebase host_clock;      /* Converts the times in host records. */
    NpTimebase monotonic_clock; /* Converts the host's CLOCK_MONOTONIC_RAW. */
    NpTimebase device_clock;    /* Converts device ticks. */
    NpTimebase sampler_clock;   /* Converts the device's own nanoseconds. */
    uint64_t device_hz;         /* 0 if not known: the device's clocks are then of no use. */
    /* Without its anchor a clock gives true durations, but its `ticks` are yet to be chosen. */
    gboolean host_anchored;
    gboolean device_anchored;
    const NpReadProgress *progress;
};

/* What an input cannot tell, beyond single values that are unknown. */
typedef enum {
    /* It is made of summaries: no host, no chip and no account of losses. */
    NP_LACKS_RECORDS = 1 << 0,
    NP_LACKS_OTHER_TASKS = 1 << 1, /* It has only operators and collectives, and so no copies. */
    NP_LACKS_START_TIMES = 1 << 2, /* Only durations are true. Its rows lie end to end from 0. */
    NP_LACKS_DEVICE_IDS = 1 << 3,  /* Its rows have 0 for their one device. */
} NpLack;

typedef struct {
    char *path;
    NpFolder *host;     /* Never NULL, though it may have no streams. */
    GPtrArray *devices; /* NpFolder, sorted by device id. */
    NpCompleteness *completeness;

    int chip_id; /* -1 if not known. */
    uint32_t pid;
    int rank;            /* -1 if not known. */
    int level;           /* The recording level. Level 0 has no descriptions of operators. */
    const char *program; /* This and the next two may be NULL. */
    const char *hostname;
    const char *host_uid;
    const char *simulated; /* The simulator's label, or NULL for real data. */
    int64_t start_ns;
    int64_t end_ns; /* 0 if the job never stopped. */
    /* The collector's own account lists every stream, so one that is absent had no records. */
    gboolean accounted;
    /* Why it is a snapshot, as printable text. It was taken at `end_ns`. */
    NpSnapshotCause snapshot;

    NpReadProgress progress;
    GPtrArray *pool_bytes; /* GByteArray: the buffers that NpSlice.bytes points into. */

    /* The rest is for a capture in a folder that a plugin claims (input.h), and otherwise 0. */
    char *input_folder;
    const struct NpPlugin *claimant;
    bool is_empty;    /* The folder has no capture, and `path` is the folder itself. */
    uint32_t job_pid; /* The pid as the framework knows it, which can differ in a container. */
    struct NpSurvey *survey; /* Set once reading begins. The pipeline owns it. */

    /* For an input that is not made of records, what reads it (derive/input.h); otherwise 0. */
    const struct NpOtherSource *other_source;
    unsigned lacks; /* NpLack bits, set once reading begins. */
} NpCapture;

const char *np_folder_info(const NpFolder *folder, const char *key);
const char *np_folder_sample(const NpFolder *folder, const char *key);
uint64_t np_folder_info_number(const NpFolder *folder, const char *key);
/* Letters match in either case, as some file systems and archivers change it. */
NpStream *np_folder_stream(const NpFolder *folder, const char *name);
