/* The feed's side of activities: entries and device events become records. One thread at a time. */
#pragma once

#include "live/activity/entries.h"

/* assembly.c: makes the records of an entry, and of a task that has run. */
void np_assembly_read(const NpEntry *entry);
bool np_assembly_read_run(const NpLiveDevice *device, const NpLiveRun *run, bool overdue);

/* staging.c: notes the process's id, which a fork changes. */
void np_assembly_begin(void);
uint32_t np_assembly_process_id(void);
/* Returns zeroed room for a record. Fill it in before the next call. */
void *np_assembly_new_record(size_t size);
/* Hands the new records to the delivery. */
void np_assembly_publish(void);
/* The name behind a hash, or "". */
const char *np_assembly_name(uint64_t hash);

static inline uint64_t np_assembly_unix_ns(uint64_t host_ticks)
{
    return (uint64_t)np_timebase_ns(&np_activity_feed.host_clock, host_ticks);
}

/* order.c: holds a thread's entries back while a range's end is ahead of its start. */
void np_order_admit(const NpEntry *entry);
void np_order_resume(uint64_t read_until);
void np_order_reset(void);

/* markers.c: marks, ranges, their markers on the device, and the ranges around HCCL calls. */
bool np_markers_is_open(uint64_t id);
void np_markers_add(const NpMarkEntry *mark, size_t text_length);
void np_markers_add_hccl(const NpHcclEntry *call);
void np_markers_add_keypoint(const NpLiveDevice *device, const npuprof_event *event);
void np_markers_reset(void); /* Markers still awaited from a device count as lost. */

/* texts.c: a copy of the text that lasts as long as the process; NULL when there is no room. */
const char *np_text_keep(const char *text, size_t length);

/* collectives.c: makes the communication records. */
void np_collectives_add_report(const NpPastReport *report);
void np_collectives_add_launch(const NpLiveLaunch *launch);
/* False if it cannot be told yet whether the run is part of a collective. */
bool np_collectives_add_run(const NpLiveDevice *device, const NpLiveRun *run);
void np_collectives_reset(void); /* Unfinished collectives count as lost. */
