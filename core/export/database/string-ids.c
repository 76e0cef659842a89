#include "export/database/string-ids.h"

static const NpSchema string_ids = {"STRING_IDS", "id INTEGER PRIMARY KEY, value TEXT"};

/* Numbers count from 1, so that 0 means "not yet" in the tables here. */
struct NpStrings {
    const NpProfile *profile;
    NpInserter *inserter;
    uint32_t count;
    uint32_t *of_names; /* By NpName. */
    uint32_t *of_shapes;
    GHashTable *of_texts;
};

NpStrings *np_strings_new(NpDatabase *database, const NpProfile *profile)
{
    NpStrings *strings = g_new0(NpStrings, 1);
    strings->profile = profile;
    strings->inserter = np_inserter_new(database, &string_ids);
    strings->of_names = g_new0(uint32_t, np_names_count(profile->names));
    strings->of_shapes = g_new0(uint32_t, np_names_count(profile->names));
    strings->of_texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return strings;
}

void np_strings_close(NpStrings *strings)
{
    np_inserter_close(strings->inserter);
    g_hash_table_unref(strings->of_texts);
    g_free(strings->of_shapes);
    g_free(strings->of_names);
    g_free(strings);
}

static uint32_t add(NpStrings *strings, const char *text)
{
    strings->count++;
    NP_INSERT(strings->inserter, np_db_integer(strings->count), np_db_text(text));
    return strings->count;
}

NpValue np_string_of_name(NpStrings *strings, NpName name)
{
    if (!strings->of_names[name])
        strings->of_names[name] = add(strings, np_name(strings->profile, name));
    return np_db_integer(strings->of_names[name]);
}

NpValue np_string_of_text(NpStrings *strings, const char *text)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(strings->of_texts, text));
    if (!number) {
        char *copy = g_strdup(text);
        number = add(strings, copy);
        g_hash_table_insert(strings->of_texts, copy, GUINT_TO_POINTER(number));
    }
    return np_db_integer(number);
}

NpValue np_string_of_shapes(NpStrings *strings, NpName shapes)
{
    if (shapes == NP_NO_NAME)
        return np_string_of_name(strings, shapes);
    if (!strings->of_shapes[shapes]) {
        g_autofree char *quoted = g_strconcat("\"", np_name(strings->profile, shapes), "\"", NULL);
        strings->of_shapes[shapes] = (uint32_t)np_string_of_text(strings, quoted).integer;
    }
    return np_db_integer(strings->of_shapes[shapes]);
}
