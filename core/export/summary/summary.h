/* The CSV summaries. Each only reads the profile, so they can be written at once. */
#pragma once

#include "analysis/model.h"
#include "export/output.h"
#include "export/readings.h"

void np_write_op_summary(const NpProfile *profile, NpOutputFolder *folder);
void np_write_task_time(const NpProfile *profile, NpOutputFolder *folder);
void np_write_aicpu_summary(const NpProfile *profile, NpOutputFolder *folder);

void np_write_op_statistic(const NpProfile *profile, NpOutputFolder *folder);
void np_write_api_statistic(const NpProfile *profile, NpOutputFolder *folder);

void np_write_step_trace(const NpProfile *profile, NpOutputFolder *folder);
void np_write_mark_summary(const NpProfile *profile, NpOutputFolder *folder);

void np_write_plugin_tables(const NpProfile *profile, const NpReadings *readings,
                            NpOutputFolder *folder);
