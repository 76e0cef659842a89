#include "collect/device-names.h"

#include "capture/read/records.h"
#include "collect/names.h"

#include <glib.h>
#include <npuprof/bytes.h>

/* An additional record of level 0, whose payload is whole names between commas. */
enum {
    RECORD_SIZE = sizeof(struct MsprofAdditionalInfo)
};

bool np_channel_carries_names(const npuprof_channel *channel)
{
    return channel->record_size == RECORD_SIZE && g_str_equal(channel->name, "aicpu.data");
}

static void intern_names(const uint8_t *record)
{
    size_t length = MIN(npuprof_u32(record, NP_RECORD_LENGTH), RECORD_SIZE - NP_RECORD_PAYLOAD);
    g_autofree char *text = g_strndup((const char *)record + NP_RECORD_PAYLOAD, length);
    g_auto(GStrv) names = g_strsplit(
        text + (g_str_has_prefix(text, NP_DEVICE_NAMES_MARK) ? strlen(NP_DEVICE_NAMES_MARK) : 0),
        ",", -1);
    for (char **name = names; *name; name++)
        if (**name)
            np_name_intern(*name, strlen(*name));
}

size_t np_take_device_names(uint8_t *records, size_t size)
{
    size_t kept = 0;
    for (const uint8_t *record = records; record < records + size; record += RECORD_SIZE) {
        if (npuprof_u16(record, 0) == NP_RECORD_MAGIC &&
            npuprof_u16(record, NP_RECORD_LEVEL) == 0) {
            intern_names(record);
        } else {
            memmove(records + kept, record, RECORD_SIZE);
            kept += RECORD_SIZE;
        }
    }
    return kept;
}
