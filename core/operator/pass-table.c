#include "operator/pass-table.h"

#include "base/error.h"

#include <string.h>

#define PASS_SECTION "pass."

gboolean np_events_parse(const char *text, NpEvents *events, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t,", -1);
    events->count = 0;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        bool hexadecimal = g_ascii_strncasecmp(*word, "0x", 2) == 0;
        guint64 id;
        if (!g_ascii_string_to_unsigned(*word + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10, 0,
                                        UINT16_MAX, &id, NULL))
            return np_fail(error, NP_ERROR_INVALID, "'%s' is not an event from 0 to 65535", *word);
        if (events->count == NP_MAX_EVENTS)
            return np_fail(error, NP_ERROR_INVALID, "more than %d events", NP_MAX_EVENTS);
        events->ids[events->count++] = (uint16_t)id;
    }
    return TRUE;
}

int np_events_find(const NpEvents *events, uint32_t event)
{
    for (uint32_t slot = 0; slot < events->count; slot++)
        if (events->ids[slot] == event)
            return (int)slot;
    return -1;
}

const char *np_side_prefix(npuprof_side side)
{
    return side == NPUPROF_SIDE_CUBE ? "aic" : "aiv";
}

npuprof_side np_side_of_prefix(const char *prefix)
{
    npuprof_side side = 0;
    while (side < NPUPROF_SIDE_COUNT && strcmp(prefix, np_side_prefix(side)) != 0)
        side++;
    return side;
}

static gboolean parse_pass_number(const char *text, uint32_t *number, GError **error)
{
    guint64 value = 0;
    gboolean valid = g_ascii_string_to_unsigned(text, 10, 1, NP_MAX_PASSES, &value, NULL);
    *number = (uint32_t)value;
    return valid ||
           np_fail(error, NP_ERROR_INVALID, "'%s' is not a pass from 1 to %d", text, NP_MAX_PASSES);
}

static gboolean take_pass(const NpIniEntry *entry, NpPassTable *table, GError **error)
{
    uint32_t number;
    if (!parse_pass_number(entry->section + strlen(PASS_SECTION), &number, error))
        return FALSE;
    if (number > table->count + 1)
        return np_fail(error, NP_ERROR_INVALID, "[pass.%u] must come first", table->count + 1);
    npuprof_side side = np_side_of_prefix(entry->key);
    if (side == NPUPROF_SIDE_COUNT)
        return np_fail(error, NP_ERROR_INVALID, "a pass has the keys aic and aiv, not '%s'",
                       entry->key);
    if (table->passes[number - 1][side].count)
        return np_fail(error, NP_ERROR_INVALID,
                       "[pass.%u] has %s twice; give its events on one line", number, entry->key);
    table->count = MAX(table->count, number);
    return np_events_parse(entry->value, &table->passes[number - 1][side], error);
}

gboolean np_pass_table_take(const NpIniEntry *entry, void *data, GError **error)
{
    NpPassTable *table = data;
    if (g_str_has_prefix(entry->section, PASS_SECTION))
        return take_pass(entry, table, error);
    if (g_str_equal(entry->section, "l2") && g_str_equal(entry->key, "events"))
        return np_events_parse(entry->value, &table->l2, error);
    if (g_str_equal(entry->section, "passes") && g_str_equal(entry->key, "cycles_from"))
        return parse_pass_number(entry->value, &table->cycles_from, error);
    return np_fail(error, NP_ERROR_INVALID,
                   "unknown key '%s' in [%s]; a pass table has [pass.N] with aic and aiv, [l2] "
                   "with events, and [passes] with cycles_from",
                   entry->key, entry->section);
}

gboolean np_pass_table_load(const char *path, NpPassTable *table, GError **error)
{
    memset(table, 0, sizeof *table);
    if (!np_ini_read(path, np_pass_table_take, table, error))
        return FALSE;
    if (table->count == 0)
        return np_fail(error, NP_ERROR_INVALID, "%s: there is no [pass.1]", path);
    return table->cycles_from <= table->count ||
           np_fail(error, NP_ERROR_INVALID, "%s: cycles_from is %u, but there are %u passes", path,
                   table->cycles_from, table->count);
}

gboolean np_pass_table_fits(const NpPassTable *table, uint32_t slots, GError **error)
{
    for (uint32_t pass = 0; pass < table->count; pass++)
        for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++)
            if (table->passes[pass][side].count > slots)
                return np_fail(error, NP_ERROR_INVALID,
                               "pass %u of the table has %u %s events, but the chip has %u slots",
                               pass + 1, table->passes[pass][side].count, np_side_prefix(side),
                               slots);
    return table->l2.count <= NPUPROF_L2_SLOTS ||
           np_fail(error, NP_ERROR_INVALID, "the table has %u L2 events, but there are %d slots",
                   table->l2.count, NPUPROF_L2_SLOTS);
}

static void print_events(const char *key, const NpEvents *events, GString *text)
{
    g_string_append_printf(text, "%s =", key);
    for (uint32_t slot = 0; slot < events->count; slot++)
        g_string_append_printf(text, " %u", events->ids[slot]);
    g_string_append_c(text, '\n');
}

void np_pass_table_print(const NpPassTable *table, GString *text)
{
    for (uint32_t pass = 0; pass < table->count; pass++) {
        g_string_append_printf(text, "\n[" PASS_SECTION "%u]\n", pass + 1);
        for (npuprof_side side = 0; side < NPUPROF_SIDE_COUNT; side++)
            print_events(np_side_prefix(side), &table->passes[pass][side], text);
    }
    if (table->l2.count) {
        g_string_append(text, "\n[l2]\n");
        print_events("events", &table->l2, text);
    }
    if (table->cycles_from)
        g_string_append_printf(text, "\n[passes]\ncycles_from = %u\n", table->cycles_from);
}
