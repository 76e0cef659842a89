#include "config/declaration.h"

#include "base/error.h"
#include "config/spelling.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
    const char *word;
    unsigned meaning;
} Keyword;

/* Texts that a row points to are kept in GLib's pool, where a repeated one costs nothing. */
static const char *keep(char *text)
{
    const char *kept = g_intern_string(text);
    g_free(text);
    return kept;
}

static gboolean read_keyword(const char *word, const Keyword *keywords, unsigned *meaning,
                             GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const Keyword *keyword = keywords; keyword->word; keyword++) {
        if (g_ascii_strcasecmp(word, keyword->word) == 0) {
            *meaning = keyword->meaning;
            return TRUE;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", keyword->word);
    }
    return np_fail(error, NP_ERROR_INVALID, "'%.80s' is not one of %s", word, known->str);
}

static gboolean read_number(const char *value, uint64_t highest, int64_t *number, GError **error)
{
    return g_ascii_string_to_signed(value, 10, 0, (int64_t)highest, number, NULL) ||
           np_fail(error, NP_ERROR_INVALID, "'%.80s' is not a number from 0 to %" G_GUINT64_FORMAT,
                   value, highest);
}

static gboolean check_word(const char *word, const char *characters, GError **error)
{
    return (*word && !word[strspn(word, characters)]) ||
           np_fail(error, NP_ERROR_INVALID, "'%.80s' is not one word of letters and digits", word);
}

static gboolean read_type(NpSetting *setting, const char *value, GError **error)
{
    static const Keyword types[] = {
        {"switch", NP_SETTING_SWITCH},
        {"choice", NP_SETTING_CHOICE},
        {"list", NP_SETTING_LIST},
        {"number", NP_SETTING_NUMBER},
        {"text", NP_SETTING_TEXT},
        {"file", NP_SETTING_FILE},
        {NULL},
    };
    unsigned type = 0;
    gboolean known = read_keyword(value, types, &type, error);
    setting->type = type;
    setting->max = type == NP_SETTING_NUMBER ? UINT32_MAX : 0;
    return known;
}

static gboolean read_help(NpSetting *setting, const char *value, GError **error)
{
    setting->help = value;
    return (*value && g_utf8_validate(value, -1, NULL)) ||
           np_fail(error, NP_ERROR_INVALID, "it needs a line of UTF-8 text");
}

static gboolean read_choices(NpSetting *setting, const char *value, GError **error)
{
    g_auto(GStrv) choices = np_manifest_items(value);
    for (char **choice = choices; *choice; choice++)
        if (!check_word(*choice, WORD_CHARACTERS "-.", error))
            return FALSE;
    setting->choices = keep(g_strjoinv(" ", choices));
    return *choices || np_fail(error, NP_ERROR_INVALID, "it needs words separated by commas");
}

static gboolean read_min(NpSetting *setting, const char *value, GError **error)
{
    return read_number(value, UINT32_MAX, &setting->min, error);
}

static gboolean read_max(NpSetting *setting, const char *value, GError **error)
{
    return read_number(value, UINT32_MAX, &setting->max, error) &&
           (setting->max >= setting->min || np_fail(error, NP_ERROR_INVALID, "it is below min"));
}

static gboolean read_unit(NpSetting *setting, const char *value, GError **error)
{
    setting->unit = value;
    return check_word(value, WORD_CHARACTERS "/%", error);
}

static gboolean read_default(NpSetting *setting, const char *value, GError **error)
{
    setting->initial = value; /* A number may be 0 outside its range, where that is its default. */
    setting->initial = keep(np_setting_parse(setting, value, error));
    return setting->initial != NULL;
}

static gboolean read_enables(NpSetting *setting, const char *value, G_GNUC_UNUSED GError **error)
{
    setting->enables = value;
    return TRUE;
}

static gboolean read_excludes(NpSetting *setting, const char *value, G_GNUC_UNUSED GError **error)
{
    setting->excludes = value;
    return TRUE;
}

static gboolean read_sampler(NpSetting *setting, const char *value, GError **error)
{
    g_autofree char *state =
        np_setting_parse(&(NpSetting){.type = NP_SETTING_SWITCH}, value, error);
    if (g_strcmp0(state, "on") == 0)
        setting->traits |= NP_SETTING_SAMPLER;
    return state != NULL;
}

static gboolean read_options(NpSetting *setting, const char *value, GError **error)
{
    static const Keyword sources[] = {
        {"acl.json", NP_SETTING_ACL_JSON}, {"ge", NP_SETTING_GE}, {NULL}};
    g_auto(GStrv) words = np_manifest_items(value);
    for (char **word = words; *word; word++) {
        unsigned trait = 0;
        if (!read_keyword(*word, sources, &trait, error))
            return FALSE;
        setting->traits |= trait;
    }
    return TRUE;
}

static gboolean read_vendor_name(NpSetting *setting, const char *value, GError **error)
{
    setting->vendor_name = keep(g_strdelimit(g_strdup(value), "-", '_'));
    return check_word(setting->vendor_name, WORD_CHARACTERS, error);
}

static gboolean read_acl_config(NpSetting *setting, const char *value, GError **error)
{
    int64_t type = 0;
    gboolean valid = read_number(value, NP_LAST_ACL_CONFIG, &type, error);
    setting->acl_config = (uint32_t)type;
    return valid;
}

/* NAME, or NAME:FORM for a number, or NAME:ITEM for a list. */
static gboolean read_spelling(const NpSetting *setting, const char *text, NpParameter *parameter,
                              GError **error)
{
    static const Keyword forms[] = {{"integer", NP_PARAMETER_INTEGER},
                                    {"period_ms", NP_PARAMETER_PERIOD_MS},
                                    {"period_us", NP_PARAMETER_PERIOD_US},
                                    {NULL}};
    const char *colon = strchr(text, ':');
    g_autofree char *detail = colon ? g_strstrip(g_strdup(colon + 1)) : NULL;
    *parameter = (NpParameter){keep(g_strstrip(g_strndup(text, strcspn(text, ":"))))};
    if (!check_word(parameter->name, WORD_CHARACTERS, error))
        return FALSE;
    if (!detail)
        return TRUE;
    if (setting->type == NP_SETTING_LIST) {
        parameter->item = keep(np_setting_parse(setting, detail, error));
        return parameter->item != NULL;
    }
    if (setting->type != NP_SETTING_NUMBER)
        return np_fail(error, NP_ERROR_INVALID, "only a number or a list takes a ':' here");
    unsigned form = 0;
    gboolean known = read_keyword(detail, forms, &form, error);
    parameter->form = form;
    bool may_be_zero = setting->min == 0 || g_str_equal(setting->initial, "0");
    return known && (form == NP_PARAMETER_INTEGER || !may_be_zero ||
                     np_fail(error, NP_ERROR_INVALID, "a rate needs a min and a default above 0"));
}

static gboolean read_parameter(NpSetting *setting, const char *value, GError **error)
{
    NpParameter parameter;
    if (!read_spelling(setting, value, &parameter, error))
        return FALSE;
    setting->parameter = parameter.name;
    setting->form = parameter.form;
    return !parameter.item || np_fail(error, NP_ERROR_INVALID, "an item belongs in repeats");
}

static gboolean read_repeats(NpSetting *setting, const char *value, GError **error)
{
    g_auto(GStrv) texts = np_manifest_items(value);
    g_autofree NpParameter *repeats = g_new0(NpParameter, g_strv_length(texts) + 1);
    for (size_t i = 0; texts[i]; i++)
        if (!read_spelling(setting, texts[i], &repeats[i], error))
            return FALSE;
    setting->repeats = g_steal_pointer(&repeats);
    return TRUE;
}

#define TYPE(name) (1U << NP_SETTING_##name)
#define ANY_TYPE (~0U)

/* In the order of reading: each may rely on those before it. */
static const struct {
    const char *key;
    gboolean (*read)(NpSetting *setting, const char *value, GError **error);
    unsigned types;       /* The types of setting that may have this key. */
    unsigned required_by; /* The types that must have it. */
} keys[] = {
    {"type", read_type, ANY_TYPE, ANY_TYPE},
    {"help", read_help, ANY_TYPE, ANY_TYPE},
    {"choices", read_choices, TYPE(CHOICE) | TYPE(LIST), TYPE(CHOICE)},
    {"min", read_min, TYPE(NUMBER)},
    {"max", read_max, TYPE(NUMBER) | TYPE(TEXT) | TYPE(LIST)},
    {"unit", read_unit, TYPE(NUMBER)},
    {"default", read_default, ANY_TYPE, TYPE(SWITCH) | TYPE(CHOICE) | TYPE(NUMBER)},
    {"enables", read_enables, ANY_TYPE},
    {"excludes", read_excludes, ANY_TYPE},
    {"sampler", read_sampler, TYPE(SWITCH) | TYPE(LIST)},
    {"options", read_options, ANY_TYPE},
    {"vendor_name", read_vendor_name, ANY_TYPE},
    {"acl_config", read_acl_config, ANY_TYPE},
    {"parameter", read_parameter, ANY_TYPE},
    {"repeats", read_repeats, ANY_TYPE},
};

/* Fills `found` by the rows of `keys`. Of a repeated key the last counts, as in any INI file. */
static gboolean sort_entries(const NpManifestEntry *first, const NpManifestEntry **found, int *line,
                             GError **error)
{
    const char *names[G_N_ELEMENTS(keys) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        names[i] = keys[i].key;
    for (const NpManifestEntry *entry = first; entry->key; entry++) {
        if (!g_str_equal(entry->section, first->section))
            continue;
        g_autofree char *key = g_strdelimit(g_strdup(entry->key), "-", '_');
        size_t i = 0;
        while (names[i] && !g_str_equal(key, names[i]))
            i++;
        *line = entry->line;
        if (entry->parts)
            return np_fail(error, NP_ERROR_INVALID,
                           "its name is one word, and it is the same for all parts of a chip");
        if (!names[i])
            return np_fail(error, NP_ERROR_INVALID,
                           "'%.80s' is not one of its keys; did you mean '%s'?", entry->key,
                           np_spelling_nearest(key, (char *const *)names));
        found[i] = entry;
    }
    return TRUE;
}

static gboolean read_keys(const NpManifestEntry *first, NpSetting *setting, int *line,
                          GError **error)
{
    const NpManifestEntry *found[G_N_ELEMENTS(keys)] = {0};
    if (!sort_entries(first, found, line, error))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        unsigned type = 1U << setting->type;
        *line = (found[i] ? found[i] : first)->line;
        if (!found[i] && keys[i].required_by & type)
            return np_fail(error, NP_ERROR_INVALID, "it needs the key '%s'", keys[i].key);
        if (!found[i])
            continue;
        if (!(keys[i].types & type))
            return np_fail(error, NP_ERROR_INVALID, "its type takes no '%s'", keys[i].key);
        if (!keys[i].read(setting, found[i]->value, error)) {
            g_prefix_error(error, "%s: ", keys[i].key);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean np_declaration_read(const NpManifest *manifest, const NpManifestEntry *first,
                             NpSetting *setting, GError **error)
{
    g_autofree char *name =
        g_strdelimit(g_strdup(first->section + strlen(NP_DECLARATION_PREFIX)), "-", '_');
    const char *kind = np_manifest_value(manifest, NULL, "plugin", "kind");
    bool of_module = kind && g_ascii_strcasecmp(kind, "module") == 0;
    const char *description = np_manifest_value(manifest, NULL, "plugin", "description");
    const char *key = keep(g_strconcat("collect.", name, NULL));
    *setting = (NpSetting){
        .key = key,
        .traits = NP_SETTING_FLAG | (of_module ? 0 : NP_SETTING_DEVICE),
        .initial = "",
        .heading = description && *description ? description : manifest->name,
        .plugin = manifest->name,
        .parameter = key, /* It has a dot, so it cannot clash with the vendor's names. */
        .form = NP_PARAMETER_VERBATIM,
    };
    int line = first->line;
    if (check_word(name, WORD_CHARACTERS, error) && read_keys(first, setting, &line, error))
        return TRUE;
    g_prefix_error(error, "%s:%d: [%s]: ", manifest->path, line, first->section);
    return FALSE;
}
