/* Fields of device and host records: little-endian like both supported hosts, at any alignment. */
#ifndef NPUPROF_BYTES_H
#define NPUPROF_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NPUPROF_DEFINE_FIELD(bits)                                                                 \
    static inline uint##bits##_t npuprof_u##bits(const void *record, size_t offset)                \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, (const char *)record + offset, sizeof value);                               \
        return value;                                                                              \
    }                                                                                              \
    static inline void npuprof_put_u##bits(void *record, size_t offset, uint##bits##_t value)      \
    {                                                                                              \
        memcpy((char *)record + offset, &value, sizeof value);                                     \
    }

/* npuprof_u8(record, offset), npuprof_put_u8(record, offset, value), and so on. */
NPUPROF_DEFINE_FIELD(8)
NPUPROF_DEFINE_FIELD(16)
NPUPROF_DEFINE_FIELD(32)
NPUPROF_DEFINE_FIELD(64)

#undef NPUPROF_DEFINE_FIELD

#endif
