#include "base/path-alias.h"

#include <glib.h>

enum {
    FOLDER,
    ALIAS
};

static GSList *pairs; /* Each pair is a GStrv of a folder and its alias. */

void np_path_alias_add(const char *folder, const char *alias)
{
    pairs = g_slist_prepend(pairs, g_strdupv((char *[]){(char *)folder, (char *)alias, NULL}));
}

static char *replace(const char *text, int from, int to)
{
    char *result = g_strdup(text);
    for (const GSList *item = pairs; item && result; item = item->next) {
        char *const *pair = item->data;
        g_auto(GStrv) pieces = g_strsplit(result, pair[from], -1);
        g_free(result);
        result = g_strjoinv(pair[to], pieces);
    }
    return result;
}

char *np_paths_as_shown(const char *text)
{
    return replace(text, FOLDER, ALIAS);
}

char *np_paths_as_stored(const char *text)
{
    return replace(text, ALIAS, FOLDER);
}
