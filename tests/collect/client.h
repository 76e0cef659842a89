/* A program's side of libprofapi.so, with libc only, and a numbered series of reports. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int32_t (*MsprofInit)(uint32_t type, const void *data, uint32_t size);
    int32_t (*MsprofFinalize)(void);
    int32_t (*MsprofNotifySetDevice)(uint32_t chip, uint32_t device, bool open);
    int32_t (*MsprofReportApi)(uint32_t aging, const void *record);
    int32_t (*MsprofReportEvent)(uint32_t aging, const void *record);
    int32_t (*MsprofReportCompactInfo)(uint32_t aging, const void *record, uint32_t size);
    int32_t (*MsprofReportAdditionalInfo)(uint32_t aging, const void *record, uint32_t size);
    int32_t (*MsprofRegTypeInfo)(uint16_t level, uint32_t type, const char *name);
    uint64_t (*MsprofGetHashId)(const char *text, size_t length);
    uint64_t (*MsprofSysCycleTime)(void);
} Client;

extern Client client;

/* Exits if it cannot. Returns the library's handle. */
void *client_load(const char *library);

/* As ACL does: the acl.json text, then device 0. Returns the first failure, or 0. */
int client_start(const char *output);

/* Report n of a thread goes to one of these streams, and its bytes follow from n and the thread. */
enum {
    NUMBERED_STREAMS = 3,
    NUMBERED_RECORD_MAX = 256,
    NUMBERED_NAME_MAX = 48
};

typedef struct {
    const char *name;
    uint32_t record_size;
} NumberedStream;

extern const NumberedStream numbered_streams[NUMBERED_STREAMS];

int numbered_stream_of(uint64_t number);
bool numbered_is_whole(const uint8_t *record, uint32_t size);
uint64_t numbered_number_of(const uint8_t *record);

/* Some reports are preceded by a new name. Returns its length, or 0. */
size_t numbered_name(uint32_t thread, uint64_t number, char name[NUMBERED_NAME_MAX]);

/* Returns the library's result. */
int numbered_report(uint32_t thread, uint64_t number);

/*
 * Reports 0 to count - 1 from each of `threads` threads, numbered from `first_thread`, all alive at
 * once. `returned`, unless NULL, counts by thread the calls that have returned 0.
 */
void numbered_report_from_threads(uint32_t first_thread, uint32_t threads, uint64_t count,
                                  _Atomic uint64_t *returned);
