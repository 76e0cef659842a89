#include "operator/pass-table.h"

#include "base/error.h"

#include <npuprof/metrics.h>
#include <string.h>

#define PASS_SECTION "pass."

/* A dump's record is read before its chip is known, so these do not come from a manifest. */
static const char *const side_keys[NPUPROF_MAX_SIDES] = {"aic", "aiv", "kind3", "kind4"};

static gboolean parse_events(const char *text, NpEvents *events, GError **error)
{
    uint32_t ids[NP_MAX_EVENTS];
    int count = strchr(text, ';') ? -1 : npuprof_parse_events(text, ids, NP_MAX_EVENTS);
    for (events->count = 0; (int)events->count < count; events->count++)
        events->ids[events->count] = (uint16_t)ids[events->count];
    return count >= 0 ||
           np_fail(error, NP_ERROR_INVALID,
                   "'%.80s' is not a list of up to %d events from 0 to 65535", text, NP_MAX_EVENTS);
}

void np_events_add(NpEvents *events, uint32_t event)
{
    if (np_events_find(events, event) < 0 && events->count < NP_MAX_EVENTS)
        events->ids[events->count++] = (uint16_t)event;
}

int np_events_find(const NpEvents *events, uint32_t event)
{
    for (uint32_t slot = 0; slot < events->count; slot++)
        if (events->ids[slot] == event)
            return (int)slot;
    return -1;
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
    npuprof_side side = 0;
    while (side < NPUPROF_MAX_SIDES && !g_str_equal(entry->key, side_keys[side]))
        side++;
    if (side == NPUPROF_MAX_SIDES)
        return np_fail(error, NP_ERROR_INVALID, "a pass has the keys aic and aiv, not '%s'",
                       entry->key);
    if (table->passes[number - 1][side].count)
        return np_fail(error, NP_ERROR_INVALID,
                       "[pass.%u] has %s twice; give its events on one line", number, entry->key);
    table->count = MAX(table->count, number);
    return parse_events(entry->value, &table->passes[number - 1][side], error);
}

gboolean np_pass_table_take(const NpIniEntry *entry, void *data, GError **error)
{
    NpPassTable *table = data;
    if (g_str_has_prefix(entry->section, PASS_SECTION))
        return take_pass(entry, table, error);
    if (g_str_equal(entry->section, "l2") && g_str_equal(entry->key, "events"))
        return parse_events(entry->value, &table->l2, error);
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
        for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++)
            if (table->passes[pass][side].count > slots)
                return np_fail(error, NP_ERROR_INVALID,
                               "pass %u of the table has %u %s events, but the chip has %u slots",
                               pass + 1, table->passes[pass][side].count, side_keys[side], slots);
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
        for (npuprof_side side = 0; side < NPUPROF_MAX_SIDES; side++)
            if (side < NPUPROF_SIDE_COUNT || table->passes[pass][side].count)
                print_events(side_keys[side], &table->passes[pass][side], text);
    }
    if (table->l2.count) {
        g_string_append(text, "\n[l2]\n");
        print_events("events", &table->l2, text);
    }
    if (table->cycles_from)
        g_string_append_printf(text, "\n[passes]\ncycles_from = %u\n", table->cycles_from);
}
