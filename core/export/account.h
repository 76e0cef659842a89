/* What an export says about its capture: what it holds and what it lacks. */
#pragma once

#include "analysis/model.h"
#include "export/output.h"

/* "simulated", "incomplete", both, or NULL for a sound capture of a real device. */
const char *np_capture_remark(const NpCapture *capture);

/* Each appends printable lines. */
void np_describe_capture(GString *text, const NpProfile *profile);
void np_describe_streams(GString *text, const NpCompleteness *completeness);
void np_describe_findings(GString *text, const NpCompleteness *completeness);

/* completeness_<stamp>.txt: the capture, its streams and the findings. */
void np_write_account(const NpProfile *profile, NpOutputFolder *folder);
