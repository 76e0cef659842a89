/* The table of a job's ranks. Each device of each capture is one. */
#pragma once

#include "report/meetings.h"

/*
 * Sets `ranks` in a report that has its captures, and adds a straggler to its findings.
 * `meetings` has a member for each device, in their order.
 */
void np_report_ranks(json_object *report, NpMeetings *meetings);
