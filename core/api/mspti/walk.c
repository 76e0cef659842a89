/*
 * msptiActivityGetNextRecord. Some clients pass the last record, and others NULL every time. For
 * the latter each thread remembers how far it has come in a few buffers.
 */
#include "live/activity/activity.h"

#include <string.h>
#include <sys/param.h>

#define REMEMBERED 8
#define SMALLEST_RECORD sizeof(msptiActivityExternalCorrelation)
#define FINGERPRINT 32 /* It reaches a time or an id in every kind of record. */

typedef struct {
    const uint8_t *buffer;
    size_t valid;
    size_t next;
    uint8_t beginning[FINGERPRINT]; /* Tells new contents from those of an abandoned walk. */
} Walk;

static _Thread_local struct {
    Walk walks[REMEMBERED];
    unsigned oldest;
} memory;

static Walk *find_walk(const uint8_t *buffer)
{
    for (Walk *walk = memory.walks; walk < memory.walks + REMEMBERED; walk++)
        if (walk->buffer == buffer)
            return walk;
    return NULL;
}

static void end_walk(const uint8_t *buffer)
{
    Walk *walk = find_walk(buffer);
    if (walk)
        walk->buffer = NULL;
}

static Walk *begin_walk(const uint8_t *buffer, size_t valid)
{
    Walk *walk = find_walk(NULL);
    if (!walk)
        walk = &memory.walks[memory.oldest++ % REMEMBERED];
    *walk = (Walk){.buffer = buffer, .valid = valid};
    memcpy(walk->beginning, buffer, MIN(valid, FINGERPRINT));
    return walk;
}

/* The walk to continue when the caller passes NULL as the previous record. */
static Walk *resume_walk(const uint8_t *buffer, size_t valid)
{
    Walk *walk = find_walk(buffer);
    if (walk && walk->valid == valid &&
        memcmp(walk->beginning, buffer, MIN(valid, FINGERPRINT)) == 0)
        return walk;
    end_walk(buffer);
    return begin_walk(buffer, valid);
}

static msptiResult record_at(uint8_t *buffer, size_t valid, size_t offset, msptiActivity **record)
{
    if (offset + sizeof(msptiActivityKind) > valid)
        return MSPTI_ERROR_MAX_LIMIT_REACHED;
    size_t size = np_activity_record_size(buffer + offset);
    if (!size)
        return MSPTI_ERROR_INNER;
    if (offset + size > valid)
        return MSPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (msptiActivity *)(buffer + offset);
    return MSPTI_SUCCESS;
}

msptiResult msptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       msptiActivity **record)
{
    size_t valid = validBufferSizeBytes;
    if (!buffer || !record)
        return MSPTI_ERROR_INVALID_PARAMETER;
    if (valid < SMALLEST_RECORD) {
        end_walk(buffer);
        return MSPTI_ERROR_MAX_LIMIT_REACHED;
    }
    np_activity_note_reading();

    /* A pointer from elsewhere, as from the previous buffer, counts as NULL. */
    size_t last = (uintptr_t)*record - (uintptr_t)buffer;
    if (last <= valid - SMALLEST_RECORD) {
        if (last == 0)
            end_walk(buffer); /* This client keeps its own place. */
        size_t size = np_activity_record_size(buffer + last);
        return size ? record_at(buffer, valid, last + size, record) : MSPTI_ERROR_INNER;
    }
    Walk *walk = resume_walk(buffer, valid);
    msptiResult result = record_at(buffer, valid, walk->next, record);
    if (result == MSPTI_SUCCESS)
        walk->next += np_activity_record_size(*record);
    else
        walk->buffer = NULL;
    return result;
}
