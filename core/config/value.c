/* Values as people type them, to their one canonical text. */
#include "base/clock.h"
#include "base/error.h"
#include "config/spelling.h"
#include "config/table.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static GStrv choices_of(const NpSetting *setting)
{
    return g_strsplit(setting->choices ? setting->choices : "on off", " ", -1);
}

char *np_setting_describe_values(const NpSetting *setting)
{
    g_auto(GStrv) choices = choices_of(setting);
    g_autofree char *listed = g_strjoinv(", ", choices);
    switch (setting->type) {
    case NP_SETTING_SWITCH:
    case NP_SETTING_CHOICE:
        return g_steal_pointer(&listed);
    case NP_SETTING_LIST:
        return setting->choices ? g_strconcat("any of ", listed, NULL)
                                : g_strdup("names separated by commas");
    case NP_SETTING_NUMBER:
        return g_strchomp(g_strdup_printf("%" PRId64 " to %" PRId64 " %s", setting->min,
                                          setting->max, setting->unit ? setting->unit : ""));
    case NP_SETTING_SIZE:
        return g_strdup_printf("%" PRId64 "MB or more, in MB or GB", setting->min);
    case NP_SETTING_TIME:
        return g_strdup_printf("off, or %" PRId64 "ms to 24h, in ms, s, min or h", setting->min);
    case NP_SETTING_PATH:
    case NP_SETTING_FILE:
        return g_strdup("a path");
    case NP_SETTING_FOLDERS:
        return g_strdup("folders separated by colons");
    default:
        return g_strdup("text");
    }
}

static char *refuse(const NpSetting *setting, const char *value, const char *nearest,
                    GError **error)
{
    g_autofree char *values = np_setting_describe_values(setting);
    g_autofree char *hint = nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : NULL;
    np_fail(error, NP_ERROR_INVALID, "'%.80s' is not valid (it takes %s)%s", value, values,
            hint ? hint : "");
    return NULL;
}

/* "on" or "off" for their synonyms, else the word itself. */
static const char *plain_word(const char *word)
{
    static const char *const on[] = {"true", "yes", "1", NULL};
    static const char *const off[] = {"false", "no", "0", NULL};
    return g_strv_contains(on, word) ? "on" : g_strv_contains(off, word) ? "off" : word;
}

static char *parse_choice(const NpSetting *setting, const char *value, GError **error)
{
    g_auto(GStrv) choices = choices_of(setting);
    for (char **choice = choices; *choice; choice++)
        if (g_ascii_strcasecmp(*choice, value) == 0)
            return g_strdup(*choice);
    g_autofree char *lower = g_strdelimit(g_ascii_strdown(value, -1), "_", '-');
    g_autofree char *level =
        g_str_has_prefix(lower, "level") ? g_strconcat("l", lower + strlen("level"), NULL) : NULL;
    const char *word = level ? level : plain_word(lower);
    if (setting->on_means && g_str_equal(word, "on"))
        word = setting->on_means;
    if (g_strv_contains((const char *const *)choices, word))
        return g_strdup(word);
    return refuse(setting, value, *value ? np_spelling_nearest(value, choices) : NULL, error);
}

static char *parse_list(const NpSetting *setting, const char *value, GError **error)
{
    if (setting->choices && g_ascii_strcasecmp(value, "off") == 0)
        return g_strdup("");
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    for (char **item = items; *item; item++) {
        if (!*g_strstrip(*item))
            return refuse(setting, value, NULL, error);
        char *choice = setting->choices ? parse_choice(setting, *item, error) : g_strdup(*item);
        if (!choice)
            return NULL;
        g_free(*item);
        *item = choice;
    }
    return g_strjoinv(",", items);
}

/* Digits, and what follows them. -1 without digits; far too many give a number above any range. */
static int64_t split_number(const char *value, const char **unit)
{
    char *end = NULL;
    uint64_t number = g_ascii_strtoull(value, &end, 10);
    *unit = end + strspn(end, " ");
    return g_ascii_isdigit(*value) ? (int64_t)MIN(number, UINT64_C(1) << 40) : -1;
}

static char *parse_number(const NpSetting *setting, const char *value, GError **error)
{
    const char *unit = NULL;
    int64_t number = split_number(value, &unit);
    bool right_unit = !*unit || (setting->unit && g_ascii_strcasecmp(unit, setting->unit) == 0);
    bool none = g_str_equal(setting->initial, "0") && (number == 0 || !*value);
    if (!right_unit || (!none && (number < setting->min || number > setting->max)))
        return refuse(setting, value, NULL, error);
    return g_strdup_printf("%" PRId64, none ? 0 : number);
}

typedef struct {
    const char *names; /* Its spellings, between spaces. "" is for a bare number. */
    int64_t factor;
} Unit;

/* -1 unless it is a number with one of the units, whose list ends with NULL. */
static int64_t read_quantity(const char *value, const Unit *units)
{
    char *rest = NULL;
    if (!g_ascii_isdigit(*value))
        return -1;
    double number = g_ascii_strtod(value, &rest);
    rest += strspn(rest, " ");
    for (const Unit *unit = units; unit->names; unit++) {
        g_auto(GStrv) names = g_strsplit(unit->names, " ", -1);
        bool matches = !*unit->names && !*rest;
        for (char **name = names; *name; name++)
            matches |= g_ascii_strcasecmp(rest, *name) == 0;
        if (matches)
            return (int64_t)(MIN(number, UINT32_MAX) * (double)unit->factor + 0.5);
    }
    return -1;
}

static char *parse_size(const NpSetting *setting, const char *value, GError **error)
{
    if (!*value)
        return g_strdup("");
    static const Unit megabytes[] = {
        {"M MB MiB", 1}, {"G GB GiB", 1 << 10}, {"T TB TiB", 1 << 20}, {NULL}};
    int64_t size = read_quantity(value, megabytes);
    if (size < setting->min || size > setting->max)
        return refuse(setting, value, NULL, error);
    return g_strdup_printf("%" PRId64 "MB", size);
}

/* -1 unless it is a number with a unit of time. A bare number counts seconds. */
static int64_t time_in_ms(const char *value)
{
    static const Unit milliseconds[] = {
        {"", 1000},
        {"s sec secs second seconds", 1000},
        {"ms", 1},
        {"m min mins minute minutes", 60000},
        {"h hour hours", 3600000},
        {NULL},
    };
    return read_quantity(value, milliseconds);
}

static char *parse_time(const NpSetting *setting, const char *value, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    int64_t ms = time_in_ms(value);
    if (ms == 0 || !*value || g_str_equal(plain_word(lower), "off"))
        return g_strdup("off");
    if (ms < setting->min || ms > INT64_C(24) * 3600 * 1000)
        return refuse(setting, value, NULL, error);
    return ms % 1000 ? g_strdup_printf("%" PRId64 "ms", ms)
                     : g_strdup_printf("%" PRId64 "s", ms / 1000);
}

int64_t np_setting_time_ns(const char *text)
{
    return MAX(time_in_ms(text), 0) * NP_NS_PER_MS;
}

static char *expand_home(const char *path)
{
    const char *home = secure_getenv("HOME");
    bool in_home = g_str_equal(path, "~") || g_str_has_prefix(path, "~/");
    return home && in_home ? g_build_filename(home, path + 1, NULL) : g_strdup(path);
}

/* Absolute, since the program may be in another folder when it opens the file. */
static char *parse_file(const char *value)
{
    g_autofree char *path = expand_home(value);
    return *path ? g_canonicalize_filename(path, NULL) : g_strdup("");
}

/* An empty or relative item would load code from whatever folder the program runs in. */
static char *parse_folders(const char *value, GError **error)
{
    g_auto(GStrv) items = g_strsplit(value, ":", -1);
    g_autoptr(GString) folders = g_string_new(NULL);
    for (char **item = items; *item; item++) {
        g_autofree char *folder = expand_home(g_strstrip(*item));
        if (!*folder)
            continue;
        if (!g_path_is_absolute(folder)) {
            np_fail(error, NP_ERROR_INVALID, "'%s' is not an absolute path", folder);
            return NULL;
        }
        g_string_append_printf(folders, "%s%s", folders->len ? ":" : "", folder);
    }
    return g_strdup(folders->str);
}

static gboolean check_text(const NpSetting *setting, const char *value, GError **error)
{
    bool has_length = setting->type == NP_SETTING_TEXT || setting->type == NP_SETTING_LIST;
    size_t longest = has_length && setting->max ? (size_t)setting->max : PATH_MAX - 1;
    if (strlen(value) > longest)
        return np_fail(error, NP_ERROR_INVALID, "the value is longer than %zu bytes", longest);
    for (const char *byte = value; *byte; byte++)
        if (g_ascii_iscntrl(*byte) && *byte != '\t')
            return np_fail(error, NP_ERROR_INVALID, "the value holds a control character");
    return TRUE;
}

char *np_setting_parse(const NpSetting *setting, const char *value, GError **error)
{
    if (!check_text(setting, value, error))
        return NULL;
    g_autofree char *trimmed = g_strstrip(g_strdup(value));
    switch (setting->type) {
    case NP_SETTING_SWITCH:
    case NP_SETTING_CHOICE:
        return parse_choice(setting, trimmed, error);
    case NP_SETTING_LIST:
        return parse_list(setting, trimmed, error);
    case NP_SETTING_NUMBER:
        return parse_number(setting, trimmed, error);
    case NP_SETTING_SIZE:
        return parse_size(setting, trimmed, error);
    case NP_SETTING_TIME:
        return parse_time(setting, trimmed, error);
    case NP_SETTING_PATH:
        return expand_home(value);
    case NP_SETTING_FILE:
        return parse_file(value);
    case NP_SETTING_FOLDERS:
        return parse_folders(trimmed, error);
    default:
        return g_steal_pointer(&trimmed);
    }
}
