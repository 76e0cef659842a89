/* The tables of a device's state over time: core frequency and overlap. */
#include "export/database/tables.h"

#include "analysis/overlap.h"

static const NpSchema frequency_table = {
    "AICORE_FREQ", "deviceId INTEGER, timestampNs NUMERIC, freq INTEGER, dieId NUMERIC"};

static const NpSchema overlap_table = {
    "OVERLAP_ANALYSIS",
    "id INTEGER PRIMARY KEY, deviceId INTEGER, startNs NUMERIC, endNs NUMERIC, type INTEGER"};

void np_store_frequencies(NpTables *tables)
{
    enum {
        ANY_DIE = -1
    };
    g_autoptr(NpInserter) rows = np_inserter_new(&tables->database, &frequency_table);
    for (uint32_t d = 0; d < tables->profile->device_count; d++) {
        const NpDevice *device = &tables->profile->devices[d];
        for (guint i = 0; i < device->frequencies->len; i++) {
            const NpFrequency *frequency = &g_array_index(device->frequencies, NpFrequency, i);
            NP_INSERT(rows, np_db_integer(device->id), np_db_integer(frequency->time_ns),
                      np_db_integer(frequency->mhz), np_db_integer(ANY_DIE));
        }
    }
}

typedef struct {
    NpInserter *rows;
    uint32_t device;
    int64_t next_id;
} Overlap;

static void store_span(NpOverlapKind kind, NpSpan span, void *user)
{
    Overlap *overlap = user;
    NP_INSERT(overlap->rows, np_db_integer(overlap->next_id), np_db_integer(overlap->device),
              np_db_integer(span.start_ns), np_db_integer(span.end_ns), np_db_integer(kind));
    overlap->next_id++;
}

void np_store_overlap(NpTables *tables)
{
    g_autoptr(NpInserter) rows = np_inserter_new(&tables->database, &overlap_table);
    Overlap overlap = {rows};
    for (uint32_t d = 0; d < tables->profile->device_count; d++) {
        overlap.device = tables->profile->devices[d].id;
        np_overlap_visit(tables->profile, &tables->profile->devices[d], store_span, &overlap);
    }
}
