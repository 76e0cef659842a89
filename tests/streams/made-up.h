/* Made-up samples of the streams that a timer drives, in any number. The loads are steady. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define MADE_UP_PERIOD_NS 10000000

typedef struct {
    const char *name;
    int chip_id;
    /* Appends the sample with this number, from 1. */
    void (*append)(GString *bytes, uint64_t number);
    size_t counter_slots; /* Where the layout depends on them; else 0. */
} MadeUpStream;

/* It ends with a NULL name. */
extern const MadeUpStream made_up_streams[];

GString *made_up_bytes(const MadeUpStream *stream, uint64_t samples);

/* What follows a stream's name in that of its file. */
const char *made_up_file_suffix(const MadeUpStream *stream);

/* Writes a capture with that one stream, on device 0 or the host, and returns its folder. */
char *made_up_capture(const MadeUpStream *stream, uint64_t samples);
