/* The tables behind the vendor's analyze/ folder. Each has its rows in the order of its file. */
#pragma once

#include <npuprof/reader.h>

#include "analysis-fields.h"

/*
 * The vendor's files have no place for a device. They get the first one that communicates, and the
 * others go through two more tables to files of their own.
 */
enum {
    COMMUNICATION_TABLE,
    MATRIX_TABLE,
    FURTHER_COMMUNICATION_TABLE,
    FURTHER_MATRIX_TABLE,
    ANALYSIS_TABLE_COUNT,
};

enum {
    ANALYSIS_VIEW_COUNT = 9,
    ANALYSIS_TEXT_SIZE = 64
};

extern const npuprof_table hccl_analysis_tables[ANALYSIS_TABLE_COUNT];
extern const npuprof_view hccl_analysis_views[ANALYSIS_VIEW_COUNT];

/* A further device's copy of one of those views, with what that points to. */
typedef struct {
    npuprof_view view;
    npuprof_file file;
    char file_name[ANALYSIS_TEXT_SIZE], where[ANALYSIS_TEXT_SIZE];
} DeviceView;

/* Adds a further device's views, from `open`, with names like communication_device_1.json. */
void add_device_views(npuprof_reading *reading, uint32_t device,
                      DeviceView views[ANALYSIS_VIEW_COUNT]);
