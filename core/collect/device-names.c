#include "collect/device-names.h"

#include "capture/read/records.h"
#include "collect/names.h"

#include <glib.h>
#include <npuprof/bytes.h>

/* An additional record of level 0, whose payload is a list of whole names. */
enum {
    RECORD_SIZE = sizeof(struct MsprofAdditionalInfo)
};

bool np_channel_carries_names(const npuprof_channel *channel)
{
    return channel->record_size == RECORD_SIZE && g_str_equal(channel->name, "aicpu.data");
}

static void intern_between(const char *text, const char *separator)
{
    g_auto(GStrv) names = g_strsplit(text, separator, -1);
    for (char **name = names; *name; name++)
        if (**name)
            np_name_intern(*name, strlen(*name));
}

/*
 * CANN 8.5 puts colons between the names, and later releases commas. A name may hold the other
 * character, so both readings are kept: the wrong one's pieces have hashes that nothing asks for.
 */
static void intern_names(const uint8_t *record)
{
    size_t length = MIN(npuprof_u32(record, NP_RECORD_LENGTH), RECORD_SIZE - NP_RECORD_PAYLOAD);
    g_autofree char *payload = g_strndup((const char *)record + NP_RECORD_PAYLOAD, length);
    const char *text = payload;
    if (g_str_has_prefix(text, NP_DEVICE_NAMES_MARK))
        text += strlen(NP_DEVICE_NAMES_MARK);
    intern_between(text, ",");
    if (strchr(text, ':'))
        intern_between(text, ":");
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
