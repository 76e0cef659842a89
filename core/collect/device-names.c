#include "collect/device-names.h"

#include "collect/names.h"

#include <glib.h>
#include <npuprof/bytes.h>

#define FIRST_MARK "###drv_hashdata###"

/* An additional record of level 0, whose payload is whole names between commas. */
enum {
    RECORD_SIZE = 256,
    MAGIC = 0x5a5a,
    LEVEL_AT = 2,
    LENGTH_AT = 12,
    TEXT_AT = 24
};

bool np_channel_carries_names(const npuprof_channel *channel)
{
    return channel->record_size == RECORD_SIZE && g_str_equal(channel->name, "aicpu.data");
}

static void intern_names(const uint8_t *record)
{
    size_t length = MIN(npuprof_u32(record, LENGTH_AT), RECORD_SIZE - TEXT_AT);
    g_autofree char *text = g_strndup((const char *)record + TEXT_AT, length);
    g_auto(GStrv) names =
        g_strsplit(text + (g_str_has_prefix(text, FIRST_MARK) ? strlen(FIRST_MARK) : 0), ",", -1);
    for (char **name = names; *name; name++)
        if (**name)
            np_name_intern(*name, strlen(*name));
}

size_t np_take_device_names(uint8_t *records, size_t size)
{
    size_t kept = 0;
    for (const uint8_t *record = records; record < records + size; record += RECORD_SIZE) {
        if (npuprof_u16(record, 0) == MAGIC && npuprof_u16(record, LEVEL_AT) == 0) {
            intern_names(record);
        } else {
            memmove(records + kept, record, RECORD_SIZE);
            kept += RECORD_SIZE;
        }
    }
    return kept;
}
