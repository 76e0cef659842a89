/* What recording calls put into the pool for the activity feed. Times are host ticks. */
#pragma once

#include "live/activity/activity.h"
#include "live/activity/delivery.h"
#include "live/feed.h"

#include <npuprof/module.h>

/* Longer marker texts are cut. */
#define NP_MARKER_TEXT_MAX 1024

/* Each payload begins with the id of the thread that recorded it. */
enum {
    NP_ENTRY_MARK = NP_ENTRY_PRIVATE,
    NP_ENTRY_CALL,
    NP_ENTRY_LAUNCH,
    NP_ENTRY_PAST,
    NP_ENTRY_HCCL,
    NP_ENTRY_RECORD,
};

/* A mark, or one end of a range. The entry is cut off after the text's last byte. */
typedef struct {
    uint32_t thread;
    uint8_t kind; /* npuprof_mark_kind */
    bool on_stream;
    bool hidden;        /* An end that is not wanted, and only closes its range. */
    bool started_apart; /* An end whose range another thread started. */
    uint64_t time;
    uint64_t id;
    const char *domain;
    char text[NP_MARKER_TEXT_MAX];
} NpMarkEntry;

typedef struct {
    uint32_t thread;
    uint32_t reported_thread;
    uint32_t type;
    uint16_t level;
    uint16_t kinds; /* NP_KIND bits of the activity kinds that wanted the call. */
    uint64_t begin, end;
    uint64_t item;
    uint64_t correlation;
} NpCallEntry;

typedef struct {
    uint32_t thread;
    NpLiveLaunch launch;
} NpLaunchEntry;

typedef struct {
    uint32_t thread;
    NpPastReport report;
} NpPastEntry;

typedef struct {
    uint32_t thread;
    uint64_t id; /* The id that its two keypoints carry. */
    uint64_t bytes;
    uint64_t group; /* The hash of the group's name. */
    const char *function;
} NpHcclEntry;

/* An MSPTI record that is complete, except that its times are still host ticks. */
typedef struct {
    uint32_t thread;
    union {
        msptiActivity any;
        msptiActivityMemory memory;
        msptiActivityMemset set;
        msptiActivityMemcpy copy;
        msptiActivityExternalCorrelation external;
    } record;
} NpRecordEntry;

extern NpFeed np_activity_feed;

/* The host's reports and the program's marks come to recording.c through these two. */
extern NpReportListener np_activity_listener;
bool np_activity_mark(const npuprof_mark *mark);

/* Passes an entry to the feed, after waiting for a client that is far behind. */
static inline void np_activity_record(uint8_t kind, const void *payload, uint32_t size)
{
    np_delivery_throttle();
    np_feed_record(&np_activity_feed, kind, payload, size);
}
