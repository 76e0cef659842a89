#include "communication.h"

#include <math.h>
#include <string.h>

#include "steps.h"

static bool is_between_two_ranks(const char *name)
{
    static const char *const prefixes[] = {"hcom_send", "hcom_receive", "hcom_batchsendrecv"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_ascii_strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

Sorter *regroup_collectives(npuprof_reading *reading, SorterName rows, SorterName steps)
{
    const Profile *profile = reading->survey;
    Sorter *grouped = sorter_new(sizeof(CollectiveRow));
    const CollectiveStep *known = sorter_rewind(profile->sorted[steps]);
    for (const CollectiveRow *row = sorter_rewind(profile->sorted[rows]); row;
         row = sorter_next(profile->sorted[rows])) {
        int64_t start_ns = row->key.first, device = row->cells[COLLECTIVE_DEVICE].integer;
        while (known && known->start_ns < start_ns)
            known = sorter_next(profile->sorted[steps]);
        bool is_known = known && known->start_ns == start_ns && known->device == device;
        int64_t step = profile->steps->len <= 1 ? 0
                       : is_known               ? known->step
                                                : step_on_device(profile, device, start_ns);
        if (step == NONE || !npuprof_keeps_time(reading, start_ns))
            continue;
        CollectiveRow copy = *row;
        const char *name = reading->text_of(reading, row->cells[COLLECTIVE_NAME]);
        copy.key.first = 2 * step + !is_between_two_ranks(name);
        sorter_add(grouped, &copy);
    }
    check_sorter(reading, profile->sorted[rows]);
    return grouped;
}

void describe_group(npuprof_reading *reading, int64_t group, npuprof_cell *cells)
{
    const Profile *profile = reading->survey;
    cells[0] = step_cell(profile, profile->steps->len ? (int32_t)(group / 2) : NONE);
    cells[1] = npuprof_text(reading, group % 2 ? "collective" : "p2p");
}

npuprof_cell rounded_ratio(double dividend, double divisor)
{
    return npuprof_real(divisor > 0 ? round(dividend / divisor * 1e4) / 1e4 : 0);
}

bool declare_grouped(npuprof_reading *reading, SorterName rows, const char *source,
                     const char *const *keys, const char *name, const npuprof_view *views,
                     size_t view_count)
{
    const Profile *profile = reading->survey;
    const npuprof_table *original = reading->find_table(reading, source);
    if (!original || sorter_count(profile->sorted[rows]) == 0 || profile->settings.level < LEVEL_1)
        return false;
    npuprof_column columns[COMMUNICATION_WIDTH + 2];
    size_t count = 0;
    for (; keys[count]; count++) {
        for (size_t i = 0; i < original->column_count; i++) {
            if (g_str_equal(original->columns[i].key, keys[count]))
                columns[count] = original->columns[i];
        }
    }
    columns[count++] = (npuprof_column)NPUPROF_COLUMN("step", UNSIGNED, NONE, NONE);
    columns[count++] = (npuprof_column)NPUPROF_COLUMN("type", TEXT, NONE, NONE);
    if (rows == COLLECTIVE_LINKS)
        columns[count++] = (npuprof_column)NPUPROF_COLUMN("title", TEXT, NONE, NONE);
    reading->declare(
        reading, &(npuprof_table){sizeof(npuprof_table), name, columns, count, sizeof *columns});
    for (size_t i = 0; i < view_count; i++)
        reading->add_view(reading, &views[i]);
    return true;
}
