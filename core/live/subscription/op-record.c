#include "live/subscription/op-record.h"

#include "base/fork.h"
#include "base/map.h"

#include <npuprof/bytes.h>
#include <pthread.h>

#define CRC32C_POLYNOMIAL 0x82F63B78u
#define MOST_NAMES ((size_t)1 << 22)

/* Row n advances a byte's remainder past n further bytes, so that four go in one step. */
static uint32_t remainders[4][256];

static void fill_remainders(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 1; bit <= 32; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? CRC32C_POLYNOMIAL : 0);
            if (bit % 8 == 0)
                remainders[bit / 8 - 1][byte] = crc;
        }
    }
}

/* CRC-32C of all that follows the signature, without the final inversion. */
uint32_t np_op_signature(const NpOpRecord *record)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_remainders);
    uint32_t crc = UINT32_MAX;
    for (size_t i = sizeof record->signature; i < sizeof *record; i += sizeof crc) {
        crc ^= npuprof_u32(record, i);
        crc = remainders[3][crc & 0xFF] ^ remainders[2][crc >> 8 & 0xFF] ^
              remainders[1][crc >> 16 & 0xFF] ^ remainders[0][crc >> 24];
    }
    return crc;
}

bool np_op_record_at(const void *bytes, size_t size, uint32_t index, NpOpRecord *record)
{
    if (!bytes || size % sizeof *record || index >= size / sizeof *record)
        return false;
    memcpy(record, (const char *)bytes + index * sizeof *record, sizeof *record);
    return record->signature == np_op_signature(record);
}

/* Guards the two maps. No other lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static NpMap names_by_number = NP_MAP(NpOpNames, MOST_NAMES);
static NpMap numbers = NP_MAP(uint64_t, MOST_NAMES); /* Keyed by the pair of pointers. */

static uint64_t find_or_add(NpOpNames names)
{
    uint64_t *number =
        np_map_put_wide(&numbers, (NpMapKey){(uintptr_t)names.type, (uintptr_t)names.name});
    if (number && !*number) {
        NpOpNames *added = np_map_put(&names_by_number, names_by_number.count + 1);
        if (added) {
            *added = names;
            *number = names_by_number.count;
        }
    }
    return number ? *number : 0;
}

uint64_t np_op_names_number(NpOpNames names)
{
    pthread_mutex_lock(&lock);
    uint64_t number = find_or_add(names);
    pthread_mutex_unlock(&lock);
    return number;
}

bool np_op_names(uint64_t number, NpOpNames *names)
{
    pthread_mutex_lock(&lock);
    const NpOpNames *known = np_map_find(&names_by_number, number);
    if (known)
        *names = *known;
    pthread_mutex_unlock(&lock);
    return known != NULL;
}

/* A child may read its parent's records. */
static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
    static NpForkHandlers handlers = {take_lock, release_lock, release_lock};
    np_fork_register(&handlers);
}
