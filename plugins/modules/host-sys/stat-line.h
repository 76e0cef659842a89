/* A line of /proc/PID/stat. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t id;
    const char *name; /* Within the line. */
    int name_length;
    uint64_t ticks; /* In user and kernel mode. */
    uint64_t start; /* Tells apart the processes that had this id in turn. */
    uint64_t cpu;   /* Where it last ran. */
} StatLine;

bool stat_line_parse(const char *line, StatLine *stat);
