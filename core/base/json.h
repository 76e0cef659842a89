/* json-c, with g_autoptr, and with GLib's answer to a lack of memory. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdlib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/*
 * Without memory json-c returns NULL, which is also its null, so a file would be wrong in silence.
 * The command catches an abort with this errno, removes its outputs and says why.
 */
static inline void np_json_check_memory(bool was_enough)
{
    if (was_enough)
        return;
    errno = ENOMEM;
    abort();
}

static inline json_object *np_json_made(json_object *value)
{
    np_json_check_memory(value);
    return value;
}

static inline const char *np_json_printed(const char *text)
{
    np_json_check_memory(text);
    return text;
}

/* Each of json-c's calls that allocates stands for its checked form. */
#define json_object_new_array() np_json_made(json_object_new_array())
#define json_object_new_boolean(...) np_json_made(json_object_new_boolean(__VA_ARGS__))
#define json_object_new_double_s(...) np_json_made(json_object_new_double_s(__VA_ARGS__))
#define json_object_new_int(...) np_json_made(json_object_new_int(__VA_ARGS__))
#define json_object_new_int64(...) np_json_made(json_object_new_int64(__VA_ARGS__))
#define json_object_new_object() np_json_made(json_object_new_object())
#define json_object_new_string(...) np_json_made(json_object_new_string(__VA_ARGS__))
#define json_object_new_uint64(...) np_json_made(json_object_new_uint64(__VA_ARGS__))
#define json_object_array_add(...) np_json_check_memory(json_object_array_add(__VA_ARGS__) == 0)
#define json_object_array_put_idx(...)                                                             \
    np_json_check_memory(json_object_array_put_idx(__VA_ARGS__) == 0)
#define json_object_object_add(...) np_json_check_memory(json_object_object_add(__VA_ARGS__) == 0)
#define json_object_to_json_string(...) np_json_printed(json_object_to_json_string(__VA_ARGS__))
#define json_object_to_json_string_ext(...)                                                        \
    np_json_printed(json_object_to_json_string_ext(__VA_ARGS__))
