/*
 * A chip's part in the operator profiler: what each replay pass asks of its channels, and how its
 * instruction files are laid out. The core replays the kernel. It reads counter and task records
 * with the chip's decoder, and computes the metrics that the manifest defines.
 */
#ifndef NPUPROF_REPLAY_H
#define NPUPROF_REPLAY_H

#include <npuprof/decoder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A channel's name is its file in the dump. The core reads these. */
#define NPUPROF_DUMP_COUNTERS "DeviceProf%u.bin" /* With the pass's number. */
#define NPUPROF_DUMP_TASK_LOG "duration.bin"
#define NPUPROF_DUMP_L2 "L2Cache.bin"
#define NPUPROF_DUMP_SAMPLES                                                                       \
    "pcSampling.bin" /* These two are followed by ".0", ".1" and so on.                            \
                      */
#define NPUPROF_DUMP_TIMELINE "timeline.bin"

#define NPUPROF_L2_SLOTS 8
#define NPUPROF_L2_RECORD_SIZE 72
#define NPUPROF_L2_COUNTERS_OFFSET 8

/* The kinds of pass, in the order in which they run. */
typedef enum npuprof_pass_kind {
    NPUPROF_PASS_PC_SAMPLING,
    NPUPROF_PASS_TIMELINE,
    NPUPROF_PASS_L2, /* The L2 counters alone. */
    NPUPROF_PASS_COUNTERS,
} npuprof_pass_kind;

/* One run of the kernel. It does not change until the last of its data has been written. */
typedef struct npuprof_pass {
    size_t size;
    uint32_t kind;   /* npuprof_pass_kind */
    uint32_t number; /* The number of a counter pass, from 1. */
    /* The events to count, indexed by npuprof_side and then by slot. Unused slots hold 0. */
    uint16_t events[NPUPROF_MAX_SIDES][NPUPROF_MAX_COUNTERS];
    uint16_t l2_events[NPUPROF_L2_SLOTS];
    bool kernel_scale; /* Count only the code that the kernel marks. */
    /* What a counter pass records besides. */
    bool task_log, l2, aicpu, hccs;
} npuprof_pass;

/* Where write_instr puts the bytes of one pass. */
typedef struct npuprof_dump {
    size_t size;
    void *state;         /* The plugin's own: writer_state_size bytes, zero when the pass begins. */
    uint64_t file_limit; /* The bytes at which a file must be split. */
    /*
     * Writes into the file NAME.`part`, NAME being that of the pass's instruction channels. The
     * file grows to at least `file_size` bytes; what is never written takes no disk space.
     * Returns NULL, or why it failed.
     */
    const char *(*write)(struct npuprof_dump *dump, uint32_t part, uint64_t offset,
                         const void *bytes, size_t size, uint64_t file_size);
} npuprof_dump;

#define NPUPROF_MAX_STALLS 16
#define NPUPROF_MAX_PIPES 16

typedef struct npuprof_pc_sample {
    uint64_t address; /* The bits of address_mask. */
    uint32_t counts[NPUPROF_MAX_STALLS];
} npuprof_pc_sample;

typedef enum npuprof_step_kind {
    NPUPROF_STEP_OTHER,
    NPUPROF_STEP_BUSY, /* `value` has a bit for each pipe that is busy from now on. */
    NPUPROF_STEP_MARK, /* `value` is the id. For the next two, `region` is the region's. */
    NPUPROF_STEP_REGION_START,
    NPUPROF_STEP_REGION_END,
} npuprof_step_kind;

typedef struct npuprof_step {
    uint32_t kind;   /* npuprof_step_kind */
    uint32_t cycles; /* The cycles since the lane's previous step. */
    uint32_t pipe;   /* The pipe of a mark. */
    uint32_t value;
    uint32_t region;
} npuprof_step;

/* The instruction files: frames of one size, each with a header and the items of one lane. */
typedef struct npuprof_instr_format {
    size_t size;
    size_t writer_state_size;
    uint32_t frame_size, header_size; /* Bytes. The header is part of the frame. */
    uint32_t sample_size, step_size;
    const char *const *lanes; /* Names, like the next two; each list ends with NULL. */
    const char *const *pipes;
    const char *const *stalls;
    uint64_t address_mask;
    const uint32_t *closing_marks; /* Ids that, in this order, only pad a trace. 0 ends them. */
    /* False if the header names no lane. */
    bool (*read_header)(const void *header, uint32_t *lane, uint32_t *length);
    void (*read_sample)(const void *item, npuprof_pc_sample *sample);
    void (*read_step)(const void *item, npuprof_step *step);
} npuprof_instr_format;

#ifdef __cplusplus
}
#endif

#endif
