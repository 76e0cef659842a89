/* What a report needs of one capture, in a size that does not grow with it. See docs/reports.md. */
#pragma once

#include "analysis/model.h"
#include "export/output.h"
#include "report/json.h"

#define NP_REPORT_SCHEMA 1
#define NP_DIGEST_FILE "npuprof_digest.json"
#define NP_DIGEST_CHANGED "changed_unix_ns" /* A member that only the file has. */
#define NP_MAX_LISTED 2000                  /* Rows of a list of totals. */

json_object *np_digest_new(const NpProfile *profile);

/* Leaves NP_DIGEST_FILE with an export. */
void np_digest_write(const NpProfile *profile, NpOutputFolder *folder);

/* Whether a digest still tells all about a capture, of which only the metadata has been read. */
bool np_digest_is_current(json_object *digest, const NpCapture *capture);
