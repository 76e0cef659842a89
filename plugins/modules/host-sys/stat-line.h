/* A line of /proc/PID/stat. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t id;
    const char *name; /* It points into the line. */
    int name_length;
    uint64_t ticks; /* Clock ticks spent in user and kernel mode. */
    uint64_t start; /* Tells apart the processes that had this id in turn. */
    uint64_t cpu;   /* The CPU on which it last ran. */
} StatLine;

bool stat_line_parse(const char *line, StatLine *stat);
