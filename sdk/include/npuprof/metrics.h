/*
 * What code needs to know of a chip's metrics. The metrics themselves are formulas in its manifest:
 * see docs/formulas.md.
 */
#ifndef NPUPROF_METRICS_H
#define NPUPROF_METRICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* What it says of a kernel when this pipe is its busiest. */
typedef enum npuprof_pipe_role {
    NPUPROF_PIPE_OTHER,
    NPUPROF_PIPE_ARITHMETIC,
    NPUPROF_PIPE_SCALAR,
    NPUPROF_PIPE_MEMORY, /* It moves data between global memory and the core. */
} npuprof_pipe_role;

typedef struct npuprof_pipe {
    const char *name;
    npuprof_pipe_role role;
    const char *work; /* For reports, which put it after the name: "loads data". */
} npuprof_pipe;

/*
 * Reads a list of 16-bit events, hexadecimal after "0x" and otherwise decimal, with commas or
 * blanks between them. It ends with the text or at a ';'. Returns their number; -1 for more than
 * `capacity` or for other text.
 */
static inline int npuprof_parse_events(const char *text, uint32_t *events, int capacity)
{
    for (int count = 0;; count++) {
        text += strspn(text, ", \t");
        if (*text == '\0' || *text == ';')
            return count;
        if (*text < '0' || *text > '9' || count == capacity)
            return -1;
        char *end;
        unsigned long event = strtoul(text, &end, text[1] == 'x' || text[1] == 'X' ? 16 : 10);
        if (event > UINT16_MAX)
            return -1;
        events[count] = (uint32_t)event;
        text = end;
    }
}

#endif
