/* Preloaded into any program, prints a line on stderr for each mark, call, kernel and collective.
 */
#include <inttypes.h>
#include <mspti.h>
#include <stdio.h>
#include <stdlib.h>

#define BUFFER_SIZE ((size_t)1 << 20)
#define PERIOD_MS 200

/* Names come from the program, so they must not drive the terminal. */
static void print(const char *what, uint64_t start, uint64_t end, uint64_t id, const char *name)
{
    char shown[200];
    size_t length = 0;
    for (; name[length] && length < sizeof shown; length++)
        shown[length] = name[length] >= ' ' && name[length] <= '~' ? name[length] : '?';
    fprintf(stderr, "%" PRIu64 " %-10s %9" PRIu64 " ns  #%-6" PRIu64 " %.*s\n", start, what,
            end - start, id, (int)length, shown);
}

static void print_record(const msptiActivity *record)
{
    if (record->kind == MSPTI_ACTIVITY_KIND_MARKER) {
        const msptiActivityMarker *mark = (const msptiActivityMarker *)record;
        print("mark", mark->timestamp, mark->timestamp, mark->id, mark->name);
    } else if (record->kind == MSPTI_ACTIVITY_KIND_API) {
        const msptiActivityApi *call = (const msptiActivityApi *)record;
        print("call", call->start, call->end, call->correlationId, call->name);
    } else if (record->kind == MSPTI_ACTIVITY_KIND_KERNEL) {
        const msptiActivityKernel *kernel = (const msptiActivityKernel *)record;
        print("kernel", kernel->start, kernel->end, kernel->correlationId, kernel->name);
    } else if (record->kind == MSPTI_ACTIVITY_KIND_COMMUNICATION) {
        const msptiActivityCommunication *all = (const msptiActivityCommunication *)record;
        print("collective", all->start, all->end, all->correlationId, all->name);
    }
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = malloc(BUFFER_SIZE);
    *size = BUFFER_SIZE;
    *max_records = 0;
}

static void take_buffer(uint8_t *buffer, size_t size, size_t valid)
{
    (void)size;
    msptiActivity *record = NULL;
    while (msptiActivityGetNextRecord(buffer, valid, &record) == MSPTI_SUCCESS)
        print_record(record);
    free(buffer);
}

/* There is nothing to do at the end: exit flushes. */
__attribute__((constructor)) static void start_tracing(void)
{
    msptiSubscriberHandle subscriber;
    if (msptiActivityRegisterCallbacks(lend_buffer, take_buffer) ||
        msptiSubscribe(&subscriber, NULL, NULL) ||
        msptiActivityEnable(MSPTI_ACTIVITY_KIND_MARKER) ||
        msptiActivityEnable(MSPTI_ACTIVITY_KIND_API) ||
        msptiActivityEnable(MSPTI_ACTIVITY_KIND_KERNEL) ||
        msptiActivityEnable(MSPTI_ACTIVITY_KIND_COMMUNICATION) ||
        msptiActivityFlushPeriod(PERIOD_MS))
        fputs("tracer: MSPTI does not start\n", stderr);
}
