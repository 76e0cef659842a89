/*
 * A finding says what stands out, in plain words and with its evidence. A new one is a rule in a
 * file of this folder and a row in the table in findings.c. docs/reports.md lists them.
 */
#pragma once

#include "report/digest/parts.h"
#include "report/model/report.h"
#include "report/words.h"

typedef struct NpRule NpRule;

/* The operators that a rule suspects. */
typedef struct {
    double total_ns;
    const NpDeviceInfo *device;          /* Of the longest; NULL if there is none. */
    npuprof_cell longest[NP_TASK_WIDTH]; /* Its row of `tasks`. */
} NpSuspects;

/* What a rule is given once a capture has been read. */
typedef struct {
    const NpRule *rule;
    const NpDigesting *digesting;
    const NpDigest *digest;
    const NpSuspects *suspects;
    double operator_ns; /* The sum of all operators' durations. */
} NpInquiry;

struct NpRule {
    const char *id, *title, *advice;
    /* Optional. It is asked about every execution of an operator, so it must be quick. */
    bool (*suspects)(const NpDigesting *digesting, const NpDeviceInfo *device,
                     const npuprof_cell *task);
    /* A rule has one of these: it is about one capture, or about all ranks. */
    void (*check_capture)(const NpInquiry *inquiry);
    void (*check_job)(const NpRule *rule, NpReport *report);
};

extern const NpRule np_rule_straggler, np_rule_launch_bound, np_rule_exposed_communication,
    np_rule_memory_bound, np_rule_ai_cpu_fallback, np_rule_unused_cores, np_rule_dropped_clock;

extern const NpDigestPart np_part_findings;

/* Appends one to a list: the time that it concerns, its share, and the evidence in words. */
void np_finding_add(GArray *findings, const NpRule *rule, double time_ns, double share,
                    const char *evidence, ...) G_GNUC_PRINTF(5, 6);
#define np_inquiry_find(inquiry, ...)                                                              \
    np_finding_add((inquiry)->digest->findings, (inquiry)->rule, __VA_ARGS__)

/* Whether a rule earlier in the table has found something in this capture. */
bool np_inquiry_has(const NpInquiry *inquiry, const NpRule *rule);

/* The suspects' share of operator time. */
static inline double np_suspects_share(const NpInquiry *inquiry)
{
    return inquiry->suspects->total_ns / inquiry->operator_ns;
}

static inline const char *np_longest_suspect(const NpInquiry *inquiry)
{
    return np_or_unknown(
        np_cell_text(inquiry->digesting, np_type_or_name(inquiry->suspects->longest)));
}

/* Moves a capture's findings to the report's, which keeps the worst of each kind. */
void np_findings_merge(NpReport *report, GArray *findings, size_t capture);

/* Adds those about all ranks, and puts the most urgent first. */
void np_findings_conclude(NpReport *report);
