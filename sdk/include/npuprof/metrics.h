/*
 * A chip's counter columns, as tables. The core does the arithmetic. Which events a group asks
 * the device for is in the manifest; a capture says which slot holds which event.
 */
#ifndef NPUPROF_METRICS_H
#define NPUPROF_METRICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NPUPROF_MAX_TERMS 5

/* S is the weighted sum of a column's terms, C the total cycles, F the rated clock in Hz. */
typedef enum npuprof_formula {
    NPUPROF_FORMULA_COUNT,     /* S, a whole number */
    NPUPROF_FORMULA_KILOBYTES, /* S */
    NPUPROF_FORMULA_RATIO,     /* S / C */
    NPUPROF_FORMULA_PIPE,      /* Two columns: NAME_time is S / C x core time, NAME_ratio S / C */
    NPUPROF_FORMULA_BANDWIDTH, /* S x F / C / 2^33 GB/s, so the factors are in bits */
    NPUPROF_FORMULA_QUOTIENT,  /* S / the counter of `divisor`; 0 when that is 0 */
} npuprof_formula;

/* The side whose summary shows a column. The database has it for both. */
typedef enum npuprof_shown {
    NPUPROF_SHOWN_BOTH,
    NPUPROF_SHOWN_CUBE,
    NPUPROF_SHOWN_VECTOR,
} npuprof_shown;

typedef struct npuprof_term {
    uint32_t event;
    double factor; /* 0 ends the list. */
} npuprof_term;

/* A name may be repeated at once with other terms: the first whose events were collected wins. */
typedef struct npuprof_metric {
    const char *name; /* Without side prefix or unit. NULL ends the list. */
    npuprof_formula formula;
    npuprof_shown shown;
    npuprof_term terms[NPUPROF_MAX_TERMS];
    uint32_t divisor;
} npuprof_metric;

typedef struct npuprof_metric_group {
    const char *name; /* As in the aic_metrics setting. NULL ends the list. */
    const npuprof_metric *metrics;
    /* With one kind of core, or for one core: the transfer, cube and vector pipes, which give
     * memory_bound. */
    const char *memory_bound[3];
    bool cube_utilization; /* The summary ends with that column. */
} npuprof_metric_group;

/* What it says of a kernel when this pipe is its busiest. */
typedef enum npuprof_pipe_role {
    NPUPROF_PIPE_OTHER,
    NPUPROF_PIPE_ARITHMETIC,
    NPUPROF_PIPE_SCALAR,
    NPUPROF_PIPE_MEMORY, /* It moves data between global memory and the core. */
} npuprof_pipe_role;

typedef struct npuprof_pipe {
    const char *name; /* Of a metric with NPUPROF_FORMULA_PIPE. NULL ends the list. */
    npuprof_pipe_role role;
    const char *work; /* For reports, which put it after the name: "loads data". */
} npuprof_pipe;

typedef struct npuprof_metrics {
    size_t size; /* sizeof this struct, as the plugin was built. */
    const npuprof_metric_group *groups;
    /* Core time is the counter record's own span. Otherwise it follows from cycles and blocks. */
    bool core_time_from_ticks;
    /* A comma list of the metrics in shared tables that this chip cannot measure; or NULL. */
    const char *unmeasured;
    /* Or NULL. Reports name a pipe that is not here, but draw no conclusion from it. */
    const npuprof_pipe *pipes;
    /* Set these with NPUPROF_METRIC_SIZES, so that the lists' elements can grow at their ends. */
    size_t group_size, metric_size, pipe_size;
} npuprof_metrics;

#define NPUPROF_METRIC_SIZES                                                                       \
    .group_size = sizeof(npuprof_metric_group), .metric_size = sizeof(npuprof_metric),             \
    .pipe_size = sizeof(npuprof_pipe)

/*
 * Reads a comma list of 16-bit events, hexadecimal after "0x" and otherwise decimal, that ends
 * with the text or at a ';'. Returns their number; -1 for more than `capacity` or for other text.
 */
static inline int npuprof_parse_events(const char *text, uint32_t *events, int capacity)
{
    for (int count = 0; count < capacity; text++) {
        text += strspn(text, " ");
        if (*text < '0' || *text > '9')
            return -1;
        char *end;
        unsigned long event = strtoul(text, &end, text[1] == 'x' || text[1] == 'X' ? 16 : 10);
        if (event > UINT16_MAX)
            return -1;
        events[count++] = (uint32_t)event;
        text = end + strspn(end, " ");
        if (*text != ',')
            return *text == '\0' || *text == ';' ? count : -1;
    }
    return -1;
}

#endif
