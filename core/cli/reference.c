#include "cli/reference.h"

#include "base/text.h"
#include "config/table.h"

#include <stdio.h>
#include <string.h>

#define ORIGIN_COLUMN 40

static const char *name_of(const char *key)
{
    return strrchr(key, '.') + 1;
}

/* The section of `key` if `previous` (or NULL) is in another; else NULL. The caller frees it. */
static char *new_section(const char *key, const char *previous)
{
    size_t length = name_of(key) - key;
    if (previous && strncmp(key, previous, length) == 0)
        return NULL;
    g_autofree char *section = g_strndup(key, length - 1);
    g_auto(GStrv) around = g_strsplit(section, "*", 2);
    return g_strjoinv(g_str_has_prefix(key, "channel.") ? "ID" : "NAME", around);
}

static const char *quote_for(const char *value)
{
    if (*value && !strpbrk(value, " \t#;\"'"))
        return "";
    return strchr(value, '"') ? "'" : "\"";
}

void np_print_settings(const NpSettings *settings)
{
    g_auto(GStrv) keys = np_settings_keys(settings);
    const char *previous = NULL;
    for (char **key = keys; *key; key++) {
        if (np_settings_row(settings, *key)->traits & NP_SETTING_INTERNAL)
            continue;
        g_autofree char *section = new_section(*key, previous);
        if (section)
            printf("%s[%s]\n", previous ? "\n" : "", section);
        const char *value = np_settings_text(settings, *key);
        const char *origin = np_settings_origin(settings, *key);
        g_autofree char *place = np_text_printable(origin ? origin : "default");
        int width = printf("%s = %s%s%s", name_of(*key), quote_for(value), value, quote_for(value));
        printf("%*s; %s\n", MAX(ORIGIN_COLUMN - width, 1), "", place);
        previous = *key;
    }
}

static void for_each_setting(const NpSettings *settings, void (*begin_section)(const char *section),
                             void (*print)(const NpSetting *setting, const char *values))
{
    const char *previous = NULL;
    for (const NpSetting *setting = np_settings_rows(settings); setting->key; setting++) {
        if (setting->traits & NP_SETTING_INTERNAL)
            continue;
        g_autofree char *section = new_section(setting->key, previous);
        g_autofree char *values = np_setting_describe_values(setting);
        if (section)
            begin_section(section);
        print(setting, values);
        previous = setting->key;
    }
}

static void begin_template_section(const char *section)
{
    printf("\n%s[%s]\n", strchr(section, '.') ? "#" : "", section);
}

static void print_template_entry(const NpSetting *setting, const char *values)
{
    printf("\n## %s.\n## Takes %s.\n#%s =%s%s\n", setting->help, values, name_of(setting->key),
           *setting->initial ? " " : "", setting->initial);
}

void np_print_settings_template(const NpSettings *settings)
{
    puts("## The settings of npuprof, at their defaults. Remove a single # to change one.\n"
         "## 'npuprof config' shows what is in force; 'npuprof config --template' prints this.");
    for_each_setting(settings, begin_template_section, print_template_entry);
}

static void begin_reference_section(const char *section)
{
    printf("| **[%s]** | | | | |\n", section);
}

static char *other_spellings(const NpSetting *setting)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *flag = np_setting_flag(setting);
    if (setting->traits & (NP_SETTING_FLAG | NP_SETTING_OP_FLAG))
        g_string_append_printf(text, ", `--%s`", flag);
    if (setting->traits & NP_SETTING_ACL_JSON)
        g_string_append(text, ", acl.json");
    if (setting->traits & NP_SETTING_GE)
        g_string_append(text, ", GE");
    const char *vendor_name = np_setting_vendor_name(setting);
    if (setting->traits & (NP_SETTING_ACL_JSON | NP_SETTING_GE) &&
        !g_str_equal(vendor_name, name_of(setting->key)))
        g_string_append_printf(text, " as `%s`", vendor_name);
    if (setting->acl_config)
        g_string_append_printf(text, ", type %u", setting->acl_config);
    return g_strdup(text->len ? text->str + strlen(", ") : "");
}

static void print_reference_row(const NpSetting *setting, const char *values)
{
    g_autofree char *spellings = other_spellings(setting);
    bool none = !*setting->initial || (g_str_equal(setting->initial, "0") && setting->min > 0);
    printf("| `%s`%s | %s | %s | %s | %s |\n", name_of(setting->key),
           setting->traits & NP_SETTING_DEVICE ? " †" : "", setting->help, values,
           none ? "none" : setting->initial, spellings);
}

void np_print_settings_reference(const NpSettings *settings)
{
    puts(
        "# Settings\n\n"
        "`npuprof config --reference` prints this page. [Configuration](configuration.md) says\n"
        "where settings are read from, and which source wins.\n\n"
        "The last column gives the flag of `record`, `attach` or `op`, whether acl.json and GE's\n"
        "options take the key, and its type for `aclprofSetConfig`. From those sources, a rate or\n"
        "a group of counters also turns its collection on. † marks a device option. A chip that\n"
        "lacks one collects the rest, and a message names it.\n\n"
        "| Key | Meaning | Takes | Default | Also set by |\n|---|---|---|---|---|");
    for_each_setting(settings, begin_reference_section, print_reference_row);
}
