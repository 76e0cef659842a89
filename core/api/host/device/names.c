/* It has a hash table of its own, since the AI CPU side has only the C library. */
#include "names.h"

#include "base/name-hash.h"
#include "channel.h"
#include "collect/device-names.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A name must fit in a record. A longer one has a hash and is not sent. */
enum {
    BUCKETS = 4096,
    NAME_MAX_LENGTH = MSPROF_ADDTIONAL_INFO_DATA_LENGTH
};

typedef struct Name {
    struct Name *next;
    uint64_t hash;
    size_t length;
    char text[];
} Name;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Taken before the channel's. */
static Name *buckets[BUCKETS];

uint64_t names_intern(const char *text, size_t length)
{
    uint64_t hash = np_name_hash(text, length);
    if (length > NAME_MAX_LENGTH)
        return hash;
    pthread_mutex_lock(&lock);
    Name **link = &buckets[hash % BUCKETS];
    while (*link && (*link)->hash != hash)
        link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof(Name) + length))) {
        **link = (Name){NULL, hash, length};
        memcpy((*link)->text, text, length);
    }
    pthread_mutex_unlock(&lock);
    return hash;
}

static void send_and_clear(uint32_t device, struct MsprofAdditionalInfo *record)
{
    channel_send(device, record, sizeof *record);
    *record = (struct MsprofAdditionalInfo){.magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM};
}

void names_send(uint32_t device)
{
    struct MsprofAdditionalInfo record = {.magicNumber = MSPROF_REPORT_DATA_MAGIC_NUM,
                                          .dataLen = sizeof NP_DEVICE_NAMES_MARK - 1,
                                          .data = NP_DEVICE_NAMES_MARK};
    bool follows_name = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (const Name *name = buckets[i]; name; name = name->next) {
            if (record.dataLen + follows_name + name->length > sizeof record.data)
                send_and_clear(device, &record);
            else if (follows_name)
                record.data[record.dataLen++] = ',';
            memcpy(record.data + record.dataLen, name->text, name->length);
            record.dataLen += name->length;
            follows_name = true;
        }
    }
    if (follows_name)
        send_and_clear(device, &record);
    pthread_mutex_unlock(&lock);
}
