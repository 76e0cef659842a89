#include "cli/msprof/request.h"

#include "base/error.h"
#include "base/log.h"
#include "base/strv.h"
#include "cli/flags.h"

#include <stdio.h>
#include <string.h>

#define EXPORTING (NP_MSPROF_APPLICATION | NP_MSPROF_SYSTEM | NP_MSPROF_EXPORT)
#define ANY_MODE (~0U)

/* A flag of msprof's that is not simply one of `record`. The first row that matches counts. */
typedef struct {
    const char *name;
    const char *value;    /* NULL matches any. */
    NpMsprofMode selects; /* The mode that it asks for, or 0. */
    unsigned modes;       /* The modes in which it counts. The others ignore it with a warning. */
    gboolean collects;    /* It goes to `record` or `attach` as it is. */
    const char *exports;  /* The flag of `export` that gets its value, with the "=". */
    const char *unserved; /* What to do instead, if we do not serve it. */
} Flag;

// clang-format off
static const Flag flags[] = {
    {"output", NULL, 0, ANY_MODE, .collects = TRUE},
    {"python-path", NULL, 0, ANY_MODE},

    {"application", NULL, NP_MSPROF_APPLICATION, NP_MSPROF_APPLICATION | NP_MSPROF_ATTACH},
    {"dynamic", "on", NP_MSPROF_ATTACH, NP_MSPROF_ATTACH},
    {"dynamic", "off", 0, ANY_MODE, .collects = TRUE},
    {"pid", NULL, 0, ANY_MODE},

    {"sys-devices", NULL, NP_MSPROF_SYSTEM, NP_MSPROF_SYSTEM, .collects = TRUE},
    {"sys-period", NULL, 0, NP_MSPROF_SYSTEM, .collects = TRUE},
    {"host-sys", NULL, NP_MSPROF_SYSTEM, NP_MSPROF_COLLECTING, .collects = TRUE},
    {"host-sys-usage", NULL, NP_MSPROF_SYSTEM, NP_MSPROF_COLLECTING, .collects = TRUE},

    {"export", "on", NP_MSPROF_EXPORT, NP_MSPROF_EXPORT},
    {"export", "off", 0, ANY_MODE},
    {"type", "text", 0, ANY_MODE},
    {"type", "db", 0, EXPORTING | NP_MSPROF_ANALYZE},
    {"summary-format", "csv", 0, ANY_MODE},
    {"summary-format", "json", 0, NP_MSPROF_EXPORT,
     .unserved = "summaries are CSV, and 'npuprof report --json' gives JSON"},
    {"iteration-id", NULL, 0, NP_MSPROF_EXPORT, .exports = "--step="},
    {"model-id", NULL, 0, NP_MSPROF_EXPORT, .exports = "--model="},
    {"reports", NULL, 0, NP_MSPROF_EXPORT, .unserved = "a timeline has all its layers"},
    /* It removes the vendor's intermediate databases, of which we make none. */
    {"clear", "on", 0, ANY_MODE},
    {"clear", "off", 0, ANY_MODE},

    {"analyze", "on", NP_MSPROF_ANALYZE, NP_MSPROF_ANALYZE},
    {"analyze", "off", 0, ANY_MODE},
    {"rule", NULL, 0, NP_MSPROF_ANALYZE}, /* Both rules are always applied. */

    {"parse", "on", NP_MSPROF_QUERY, NP_MSPROF_QUERY},
    {"parse", "off", 0, ANY_MODE},
    {"query", "on", NP_MSPROF_QUERY, NP_MSPROF_QUERY},
    {"query", "off", 0, ANY_MODE},
};
// clang-format on

static const Flag collection_flag = {.modes = NP_MSPROF_COLLECTING, .collects = TRUE};

/* A flag as it was given. */
typedef struct {
    char *name;
    const char *value;
    const Flag *flag;
} Given;

static void given_clear(void *given)
{
    g_free(((Given *)given)->name);
}

static const Flag *find_flag(const char *name, const char *value, GError **error)
{
    gboolean named = FALSE;
    for (const Flag *flag = flags; flag < flags + G_N_ELEMENTS(flags); flag++) {
        if (!g_str_equal(flag->name, name))
            continue;
        if (!flag->value || g_str_equal(flag->value, value))
            return flag;
        named = TRUE;
    }
    if (named)
        np_fail(error, NP_ERROR_UNSUPPORTED, "--%s=%s is not served", name, value);
    else if (np_flag_exists(name) || g_str_equal(name, "environment"))
        return &collection_flag;
    else
        np_fail(error, NP_ERROR_UNSUPPORTED, "--%s is not known", name);
    return NULL;
}

/*
 * As with the vendor, every flag has a value, the last of a name counts, and the first other word
 * begins the program.
 */
static gboolean split(char *const *words, GArray *all, NpMsprofRequest *request, GError **error)
{
    while (*words && g_str_has_prefix(*words, "--") && !g_str_equal(*words, "--")) {
        const char *word = *words++;
        const char *equals = strchr(word, '=');
        if (!equals && !*words)
            return np_fail(error, NP_ERROR_USAGE, "%s needs a value", word);
        Given given = {g_strndup(word + 2, strcspn(word + 2, "=")), equals ? equals + 1 : *words++};
        given.flag = find_flag(given.name, given.value, error);
        for (guint i = all->len; i-- > 0;)
            if (g_str_equal(g_array_index(all, Given, i).name, given.name))
                g_array_remove_index(all, i);
        g_array_append_val(all, given);
        if (!given.flag)
            return FALSE;
    }
    words += g_strcmp0(*words, "--") == 0;
    request->trailing = *words ? words : NULL;
    return TRUE;
}

static gboolean choose_mode(const GArray *all, NpMsprofRequest *request, GError **error)
{
    static const NpMsprofMode by_precedence[] = {NP_MSPROF_ATTACH, NP_MSPROF_APPLICATION,
                                                 NP_MSPROF_SYSTEM};
    unsigned asked = request->trailing ? NP_MSPROF_APPLICATION : 0;
    for (guint i = 0; i < all->len; i++)
        asked |= g_array_index(all, Given, i).flag->selects;
    for (size_t i = 0; i < G_N_ELEMENTS(by_precedence); i++)
        if (asked & by_precedence[i])
            asked = by_precedence[i];
    request->mode = asked;
    return __builtin_popcount(asked) == 1 ||
           np_fail(error, NP_ERROR_USAGE,
                   "name a program, or give one of --sys-devices, --export=on, --analyze=on, "
                   "--parse=on and --query=on");
}

static gboolean translate(const Given *given, NpMsprofRequest *request, GError **error)
{
    const Flag *flag = given->flag;
    if (!(flag->modes & request->mode)) {
        np_log("--%s has no effect in this mode of msprof", given->name);
        return TRUE;
    }
    if (flag->unserved)
        return np_fail(error, NP_ERROR_UNSUPPORTED, "--%s=%s is not served: %s", given->name,
                       given->value, flag->unserved);
    if (flag->collects)
        g_ptr_array_add(request->collection, g_strdup_printf("--%s=%s", given->name, given->value));
    if (flag->exports)
        g_ptr_array_add(request->export, g_strconcat(flag->exports, given->value, NULL));
    if (g_str_equal(given->name, "output"))
        request->output = given->value;
    else if (g_str_equal(given->name, "pid"))
        request->pid = given->value;
    else if (g_str_equal(given->name, "application"))
        request->application = given->value;
    else if (g_str_equal(given->name, "type"))
        request->only_database = g_str_equal(given->value, "db");
    return TRUE;
}

gboolean np_msprof_parse(char *const *words, NpMsprofRequest *request, GError **error)
{
    *request = (NpMsprofRequest){.collection = np_strv_new(), .export = np_strv_new()};
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Given));
    g_array_set_clear_func(all, given_clear);
    if (!split(words, all, request, error) || !choose_mode(all, request, error))
        return FALSE;
    for (guint i = 0; i < all->len; i++)
        if (!translate(&g_array_index(all, Given, i), request, error))
            return FALSE;

    gboolean has_program = request->trailing || request->application;
    if (request->mode == NP_MSPROF_ATTACH ? has_program == !!request->pid : !!request->pid)
        return np_fail(error, NP_ERROR_USAGE,
                       "--dynamic=on takes either --pid or a program, and "
                       "--pid needs --dynamic=on");
    return request->mode & NP_MSPROF_COLLECTING || (request->output && *request->output) ||
           np_fail(error, NP_ERROR_USAGE, "--output must name a capture, or a folder above some");
}

void np_msprof_request_clear(NpMsprofRequest *request)
{
    g_clear_pointer(&request->collection, g_ptr_array_unref);
    g_clear_pointer(&request->export, g_ptr_array_unref);
}

/* torch_npu asks for databases only if it finds "--type" and the words in brackets here. */
void np_msprof_print_help(void)
{
    puts("msprof of npuprof " NPUPROF_VERSION ": the vendor's command line\n\n"
         "Usage:\n"
         "  msprof [--output=DIR] [FLAG...] PROGRAM [ARGUMENT...]\n"
         "  msprof [--output=DIR] [FLAG...] --application=COMMAND\n"
         "  msprof [--output=DIR] [FLAG...] --dynamic=on (--pid=PID,... | PROGRAM [ARGUMENT...])\n"
         "  msprof [--output=DIR] [FLAG...] --sys-period=SECONDS --sys-devices=all|LIST\n"
         "  msprof --output=DIR --export=on --model-id=M --iteration-id=I\n"
         "  msprof --output=DIR (--export=on | --analyze=on | --parse=on | --query=on)\n"
         "  msprof op [FLAG...] PROGRAM [ARGUMENT...]\n\n"
         "  --type  What to export: text(which will also export the database) or db\n\n"
         "'npuprof record --help' and 'npuprof op --help' list the flags. What npuprof does not\n"
         "serve goes to the next msprof on the PATH.");
}
