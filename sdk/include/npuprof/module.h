/*
 * A module plugin: a source of host data that takes part in every file capture. It is on the same
 * switch bus as ACL, GE and the runtime. To add tables to the exports, see reader.h.
 *
 * For one capture the order is: start, commands, stop. These never overlap, and a module serves one
 * capture at a time, so it may keep its state in static variables.
 */
#ifndef NPUPROF_MODULE_H
#define NPUPROF_MODULE_H

#include "compat/prof_common.h"
#include "plugin.h"

#include <pthread.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Ids on the bus. Any other number is free for a module of your own. */
enum {
    NPUPROF_MODULE_HCCL = 3,
    NPUPROF_MODULE_RUNTIME = 7,
    NPUPROF_MODULE_PROFILING = 31,
    NPUPROF_MODULE_AICPU = 36,
    NPUPROF_MODULE_GE = 45,
    NPUPROF_MODULE_ACL = 48,
    NPUPROF_MODULE_HSS = 61,
};

/* Stands for the host where a device id is expected. */
#define NPUPROF_HOST 64

/* A file of the capture that a module fills. Its members are the core's. */
typedef struct npuprof_output {
    uint32_t opaque[4];
} npuprof_output;

/* What the core does for a module. The table is valid for good. Any thread, unless stated. */
typedef struct npuprof_host {
    size_t size;

    /* A setting's canonical text by its key, as "collect.host_sys", or NULL. From start to stop. */
    const char *(*setting)(const char *key);

    /* These work like MsprofSysCycleTime, MsprofGetHashId and MsprofRegTypeInfo. */
    uint64_t (*now)(void);
    uint64_t (*hash)(const char *text, size_t length);
    void (*name_type)(uint16_t level, uint32_t type, const char *name);

    /* These work like the MsprofReport calls, into the capture. Outside one they do nothing. */
    void (*report_api)(bool aging, const struct MsprofApi *record);
    void (*report_compact)(bool aging, const struct MsprofCompactInfo *record);
    void (*report_additional)(bool aging, const struct MsprofAdditionalInfo *record);

    /*
     * Adds host/data/NAME for NPUPROF_HOST, or device_D/data/NAME.D. From start to stop.
     * `record_size` is 0 where records vary. Writing to one that was refused does nothing.
     */
    npuprof_output (*open_output)(uint32_t device, const char *name, uint32_t record_size);
    /* Appends whole records. Until stop returns. */
    void (*write)(npuprof_output output, const void *bytes, size_t size);

    /* Starts a thread that takes none of the program's signals. Join it in stop. */
    const char *(*start_thread)(pthread_t *thread, const char *name, void *(*run)(void *),
                                void *argument);

    /*
     * For such a thread, if it opens files: gives it an empty descriptor table of its own, so that
     * a program which closes or reuses descriptors cannot meet them. Check `size` first.
     */
    void (*own_descriptors)(void);
} npuprof_host;

/* An mstx domain. It is valid for good. */
typedef struct npuprof_mark_domain {
    const char *name; /* "default" for the implicit one. */
    uint64_t hash;    /* The hash of the name, which the dictionary holds. */
    uint32_t index;   /* 0 for the default one; below NPUPROF_MARK_DOMAIN_MAX. */
} npuprof_mark_domain;

#define NPUPROF_MARK_DOMAIN_MAX 4096

typedef enum npuprof_mark_kind {
    NPUPROF_MARK_INSTANT,
    NPUPROF_MARK_START,
    NPUPROF_MARK_END,
} npuprof_mark_kind;

/* An mstx call. The end of a range repeats what its start had, except `kind` and `time`. */
typedef struct npuprof_mark {
    npuprof_mark_kind kind;
    uint32_t thread; /* The thread that made the mark or started the range. */
    uint64_t id;     /* From 1; unique in the process. */
    uint64_t time;   /* The time of this call, by npuprof_host.now. */
    uint64_t start_time;
    const npuprof_mark_domain *domain;
    const char *message; /* NUL-terminated. Valid during the call. */
    size_t length;
    void *stream; /* NULL for a mark of the host alone. */
} npuprof_mark;

/* The eventType of a stamp. */
enum {
    NPUPROF_STAMP_MARK,
    NPUPROF_STAMP_PUSH_POP,
    NPUPROF_STAMP_RANGE,
    NPUPROF_STAMP_STREAM_MARK,
};

typedef struct npuprof_module {
    size_t size;
    /* Its id on the bus, which decides the order of delivery and prof.json's filter. */
    uint32_t id;

    /* All of these are optional. */

    /*
     * A capture begins. Returns NULL; or why the module cannot take part, which the user is told
     * and the capture notes. Then nothing else is called, not even stop.
     */
    const char *(*start)(const npuprof_host *host);
    /* The switch callback, as given to MsprofRegisterCallback. */
    ProfCommandHandle command;
    /* The capture ends. What the module reports until it returns is kept. */
    void (*stop)(void);

    /*
     * An mstx call, on the program's thread. Returns whether it was recorded: only then does a
     * range's end follow. A call that has begun may still run after stop.
     */
    bool (*mark)(const npuprof_mark *mark);

    /* A finished mark or range of the aclprof calls, on the program's thread, like `mark`. */
    void (*stamp)(const struct MsprofStampInfo *stamp);

    /*
     * Where to write the records that an AI CPU scheduler inside the program reports for a device.
     * Called on its thread before the first of them, and never beside `stop`.
     */
    npuprof_output (*open_aicpu_output)(uint32_t device);
} npuprof_module;

#ifdef __cplusplus
}
#endif

#endif
