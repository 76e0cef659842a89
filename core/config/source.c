#include "config/source.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_SOURCE ((size_t)1 << 20)

static gboolean read_all(int fd, GString *text)
{
    while (text->len <= LARGEST_SOURCE) {
        char piece[4096];
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece));
        if (count <= 0)
            return count == 0;
        g_string_append_len(text, piece, count);
    }
    return TRUE;
}

char *np_source_read(const char *path, size_t *size, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    /* Without O_NONBLOCK, a FIFO in the file's place would hang the profiled program. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    gboolean ok = (fd >= 0 && read_all(fd, text)) || np_fail_errno(error, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    if (ok && text->len > LARGEST_SOURCE)
        ok = np_fail(error, NP_ERROR_INVALID, "%s is over 1 MiB, too large for settings", path);
    *size = text->len;
    return ok ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}

static const char *find_fault(json_tokener *tokener, json_object *object, size_t size)
{
    enum json_tokener_error fault = json_tokener_get_error(tokener);
    if (fault == json_tokener_continue)
        return "it ends too early";
    if (fault != json_tokener_success)
        return json_tokener_error_desc(fault);
    if (!json_object_is_type(object, json_type_object))
        return "it does not begin with '{'";
    return json_tokener_get_parse_end(tokener) < size ? "more text follows the object" : NULL;
}

json_object *np_source_parse_object(const char *text, size_t size, GError **error)
{
    if (!text || size > LARGEST_SOURCE) {
        np_fail(error, NP_ERROR_INVALID, "the text is missing, or over 1 MiB");
        return NULL;
    }
    g_autofree char *copy = g_strndup(text, strnlen(text, size));
    const char *start = copy + (g_str_has_prefix(copy, NP_BYTE_ORDER_MARK) ? 3 : 0);
    json_tokener *tokener = json_tokener_new();
    if (!tokener) {
        np_fail(error, NP_ERROR_FAILED, "no memory is left to read JSON");
        return NULL;
    }
    g_autoptr(json_object) object = json_tokener_parse_ex(tokener, start, (int)strlen(start));
    const char *fault = find_fault(tokener, object, strlen(start));
    if (fault)
        np_fail(error, NP_ERROR_INVALID, "not a JSON object: %s (at byte %zu)", fault,
                json_tokener_get_parse_end(tokener));
    json_tokener_free(tokener);
    return fault ? NULL : g_steal_pointer(&object);
}

json_object *np_source_member(json_object *object, const char *name, json_type type)
{
    json_object *member = json_object_object_get(object, name);
    return json_object_is_type(member, type) ? member : NULL;
}

const char *np_source_string(json_object *object, const char *name)
{
    return json_object_get_string(np_source_member(object, name, json_type_string));
}
