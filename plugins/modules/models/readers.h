/* The module's readers, and what they share. */
#pragma once

#include <glib.h>
#include <npuprof/compat/prof_common.h>
#include <npuprof/reader.h>

extern const npuprof_reader operator_memory_reader, static_memory_reader, model_name_reader,
    fusion_record_reader, model_load_reader, fusion_reader, loaded_model_reader;

#define BAD_TIME "its time is more than a year from the capture's"
#define BAD_SIZE "it gives a size that no memory has"

/* An exbibyte. Sizes below it can be negated and added without overflow. */
#define SIZE_LIMIT (INT64_C(1) << 60)

/* For a reader's `measure`: a host record of `size` bytes begins with the magic number. */
size_t measure_host_record(const void *bytes, size_t available, size_t size);
size_t measure_additional(npuprof_reading *reading, const void *bytes, size_t available);

typedef struct {
    int64_t time_ns;
    uint32_t thread;
} RecordOrigin;

/* Copies the payload of an additional record. False if the record's time cannot be true. */
bool read_additional(npuprof_reading *reading, const void *bytes, RecordOrigin *origin,
                     void *payload, size_t size);
