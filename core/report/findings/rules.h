/*
 * A finding says what stands out, in plain words and with its evidence. A new one is a rule in a
 * file of this folder and a row in the table in findings.c. docs/reports.md lists them.
 */
#pragma once

#include "report/digest/parts.h"
#include "report/model/report.h"
#include "report/words.h"

typedef struct NpRule NpRule;

/* What a rule is given once a capture has been read. */
typedef struct {
    const NpRule *rule;
    const NpDigesting *digesting;
    const NpDigest *digest;
    void *states;       /* The rule's states, one for each device. */
    double operator_ns; /* The sum of all operators' durations. */
} NpInquiry;

struct NpRule {
    const char *id, *title, *advice;
    /* Optional. Called for each execution of an operator. The device's state starts zeroed. */
    void (*see)(void *state, const NpDigesting *digesting, const NpDeviceInfo *device,
                const npuprof_cell *task);
    size_t state_size;
    /* A rule has one of these: it is about one capture, or about all ranks. */
    void (*check_capture)(const NpInquiry *inquiry);
    void (*check_job)(const NpRule *rule, NpReport *report);
    bool spans_runs; /* Its check_job sorts out captures of separate runs by itself. */
};

extern const NpRule np_rule_dead_device, np_rule_hang, np_rule_slow_link, np_rule_straggler,
    np_rule_stall, np_rule_slow_step, np_rule_launch_bound, np_rule_host_pauses,
    np_rule_exposed_communication, np_rule_memory_bound, np_rule_scalar_bound,
    np_rule_ai_cpu_fallback, np_rule_unused_cores, np_rule_dropped_clock;

extern const NpDigestPart np_part_findings;

/* Appends a finding to a list, with the time that it concerns, its share and its evidence. */
void np_finding_add(GArray *findings, const NpRule *rule, double time_ns, double share,
                    const char *evidence, ...) G_GNUC_PRINTF(5, 6);
#define np_inquiry_find(inquiry, ...)                                                              \
    np_finding_add((inquiry)->digest->findings, (inquiry)->rule, __VA_ARGS__)

/* NULL if the list has none. */
NpFinding *np_finding_with_id(const GArray *findings, const char *id);

/* Whether a rule earlier in the table has found something in this capture. */
bool np_inquiry_has(const NpInquiry *inquiry, const NpRule *rule);

/* "Device 0" or "Rank 3 (device 0)". */
NpWord np_device_label(const NpDeviceDigest *device);

/* The operators that a rule suspects. It serves as a rule's state. */
typedef struct {
    double total_ns;
    const NpDeviceInfo *device; /* The device of the longest suspect; NULL if there is none. */
    npuprof_cell longest[NP_TASK_WIDTH]; /* The longest suspect's row of `tasks`. */
} NpSuspects;

void np_suspects_add(NpSuspects *suspects, const NpDeviceInfo *device, const npuprof_cell *task);

/* Merges the suspects of all devices, for a rule whose state is NpSuspects. */
NpSuspects np_inquiry_suspects(const NpInquiry *inquiry);

static inline const char *np_longest_suspect(const NpInquiry *inquiry, const NpSuspects *suspects)
{
    return np_or_unknown(np_cell_text(inquiry->digesting, np_type_or_name(suspects->longest)));
}

/* Moves a capture's findings to the report's, which keeps the worst of each kind. */
void np_findings_merge(NpReport *report, GArray *findings, size_t capture);

/* Adds the findings about all ranks, and sorts the most urgent first. */
void np_findings_conclude(NpReport *report);
