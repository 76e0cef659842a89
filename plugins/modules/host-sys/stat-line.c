#include "stat-line.h"

#include <stdlib.h>
#include <string.h>

/* The fields, as proc(5) numbers them. */
enum {
    FIELD_STATE = 3,
    FIELD_UTIME = 14,
    FIELD_STIME = 15,
    FIELD_STARTTIME = 22,
    FIELD_PROCESSOR = 39,
};

bool stat_line_parse(const char *line, StatLine *stat)
{
    /* The name may itself hold blanks and brackets. */
    char *opening = NULL;
    const char *closing = strrchr(line, ')');
    stat->id = strtoull(line, &opening, 10);
    if (opening == line || strncmp(opening, " (", 2) != 0 || !closing)
        return false;
    stat->name = opening + 2;
    stat->name_length = (int)(closing - stat->name);

    uint64_t fields[FIELD_PROCESSOR + 1];
    const char *blank = closing;
    for (int field = FIELD_STATE; field <= FIELD_PROCESSOR; field++) {
        blank = strchr(blank + 1, ' ');
        if (!blank)
            return false;
        fields[field] = strtoull(blank + 1, NULL, 10);
    }
    stat->ticks = fields[FIELD_UTIME] + fields[FIELD_STIME];
    stat->start = fields[FIELD_STARTTIME];
    stat->cpu = fields[FIELD_PROCESSOR];
    return true;
}
