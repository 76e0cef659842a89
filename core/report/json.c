#include "report/json.h"

#include <math.h>

#include "output/number.h"

json_object *np_json_get(json_object *object, const char *key)
{
    json_object *member = NULL;
    json_object_object_get_ex(object, key, &member);
    return member;
}

double np_json_as_number(json_object *value)
{
    if (!json_object_is_type(value, json_type_int) && !json_object_is_type(value, json_type_double))
        return NAN;
    double number = json_object_get_double(value);
    return isfinite(number) ? number : NAN;
}

const char *np_json_as_text(json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

int64_t np_json_integer(json_object *object, const char *key)
{
    json_object *value = np_json_get(object, key);
    return json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : 0;
}

size_t np_json_length(json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

json_object *np_json_at(json_object *list, size_t index)
{
    return index < np_json_length(list) ? json_object_array_get_idx(list, index) : NULL;
}

json_object *np_json_new_text(const char *untrusted)
{
    g_autofree char *valid = untrusted ? g_utf8_make_valid(untrusted, -1) : NULL;
    return valid ? json_object_new_string(valid) : NULL;
}

json_object *np_json_new_whole(double value)
{
    return fabs(value) < NP_LARGEST_WHOLE ? json_object_new_int64(llround(value)) : NULL;
}

json_object *np_json_new_real(double value)
{
    if (!isfinite(value))
        return NULL;
    char text[NP_NUMBER_ROOM + 1];
    *np_format_real(text, value, 6, NPUPROF_ZEROS_ONE) = '\0';
    return json_object_new_double_s(g_ascii_strtod(text, NULL), text);
}

json_object *np_json_set(json_object *object, const char *key, json_object *value)
{
    json_object_object_add(object, key, value);
    return value;
}

void np_json_set_text(json_object *object, const char *key, const char *untrusted)
{
    np_json_set(object, key, np_json_new_text(untrusted));
}

void np_json_set_real(json_object *object, const char *key, double value)
{
    np_json_set(object, key, np_json_new_real(value));
}

void np_json_set_flag(json_object *object, const char *key, bool value)
{
    np_json_set(object, key, json_object_new_boolean(value));
}

json_object *np_json_set_list(json_object *object, const char *key)
{
    return np_json_set(object, key, json_object_new_array());
}

json_object *np_json_add_object(json_object *list)
{
    json_object *object = json_object_new_object();
    json_object_array_add(list, object);
    return object;
}

const char *np_json_print(json_object *value, bool indented)
{
    int layout =
        indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : JSON_C_TO_STRING_PLAIN;
    return json_object_to_json_string_ext(value, layout | JSON_C_TO_STRING_NOSLASHESCAPE);
}
