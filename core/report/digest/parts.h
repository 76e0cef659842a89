/* The parts of a digest. Each adds its members to the object given. */
#pragma once

#include <math.h>

#include "export/values.h"
#include "report/digest/digest.h"

/* operators, operator_names, collectives and host_apis. */
void np_digest_totals(json_object *digest, const NpProfile *profile);

/* A device's time, activity and gaps. */
void np_digest_time(json_object *object, const NpProfile *profile, const NpDevice *device);

/* What the host did while the device was idle; `next` is the task that ended that, or NULL. */
void np_digest_host_activity(json_object *gap, const NpProfile *profile, NpSpan idle,
                             const NpTask *next);

void np_digest_steps(json_object *object, const NpProfile *profile, const NpDevice *device);

/* A device's rank, and the sample of its collectives that ranks are compared by. */
void np_digest_meetings(json_object *object, const NpProfile *profile, const NpDevice *device);

/* findings and hints. Both read the other parts. */
void np_digest_findings(json_object *digest, const NpProfile *profile);
void np_digest_hints(json_object *digest, const NpProfile *profile);

static inline double np_span_ns(NpSpan span)
{
    return (double)np_elapsed(span.start_ns, span.end_ns);
}

static inline double np_task_ns(const NpTask *task)
{
    return np_span_ns((NpSpan){task->start_ns, task->end_ns});
}

/* Times in a digest count from the start of the capture. */
static inline double np_since_start(const NpProfile *profile, int64_t time_ns)
{
    return np_span_ns((NpSpan){profile->start_ns, time_ns});
}

static inline const char *np_name_or_null(const NpProfile *profile, NpName name)
{
    return name == NP_NO_NAME ? NULL : np_name(profile, name);
}

/* Its type, or its name where the capture has no types. */
static inline NpName np_operator_kind(const NpTaskInfo *info)
{
    return info->op_type != NP_NO_NAME ? info->op_type : info->name;
}

/* Whether the host had yet to hand over the task when the device fell idle. */
static inline bool np_launched_late(const NpProfile *profile, const NpTask *task,
                                    int64_t idle_since_ns)
{
    return task && task->call != NP_NONE &&
           np_profile_call(profile, task->call, NULL)->end_ns > idle_since_ns;
}
