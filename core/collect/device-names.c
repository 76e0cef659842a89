#include "collect/device-names.h"

#include "capture/layouts.h"
#include "collect/names.h"

#include <glib.h>
#include <string.h>

/* An additional record of level 0, whose payload is a list of whole names. */
enum {
    RECORD_SIZE = sizeof(struct MsprofAdditionalInfo)
};

bool np_channel_carries_names(const npuprof_channel *channel)
{
    return channel->record_size == RECORD_SIZE && channel->flags & NPUPROF_CHANNEL_NAMES;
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
static void intern_names(const NpRecordHeader *header)
{
    size_t length = MIN(header->length, RECORD_SIZE - sizeof *header);
    g_autofree char *payload = g_strndup((const char *)(header + 1), length);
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
        const NpRecordHeader *header = (const void *)record;
        if (header->magic == MSPROF_REPORT_DATA_MAGIC_NUM && header->level == 0) {
            intern_names(header);
        } else {
            memmove(records + kept, record, RECORD_SIZE);
            kept += RECORD_SIZE;
        }
    }
    return kept;
}
