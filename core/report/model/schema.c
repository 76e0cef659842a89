#include "report/model/schema.h"

#include <math.h>

#include "report/json.h"

const NpSchema np_whole_schema = {NP_FIELD_WHOLE, sizeof(double)};
const NpSchema np_real_schema = {NP_FIELD_REAL, sizeof(double)};
const NpSchema np_integer_schema = {NP_FIELD_INTEGER, sizeof(int64_t)};
const NpSchema np_unsigned_schema = {NP_FIELD_UNSIGNED, sizeof(uint64_t)};
const NpSchema np_flag_schema = {NP_FIELD_FLAG, sizeof(bool)};
const NpSchema np_text_schema = {NP_FIELD_TEXT, sizeof(char *)};
const NpSchema np_mixed_schema = {NP_FIELD_MIXED, sizeof(NpMixed)};

static void *item_at(const GArray *list, size_t index)
{
    return list->data + index * g_array_get_element_size((GArray *)list);
}

static void visit_parts(const NpSchema *schema, void *value,
                        void (*visit)(const NpSchema *, void *))
{
    for (const NpMember *field = schema->fields; field && field->key; field++)
        visit(field->schema, (char *)value + field->offset);
    if (schema->kind == NP_FIELD_OPTIONAL && *(void **)value)
        visit(schema->element, *(void **)value);
    for (guint i = 0; schema->kind == NP_FIELD_LIST && i < (*(GArray **)value)->len; i++)
        visit(schema->element, item_at(*(GArray **)value, i));
}

void np_record_init(const NpSchema *schema, void *record)
{
    memset(record, 0, schema->size);
    if (schema->kind == NP_FIELD_WHOLE || schema->kind == NP_FIELD_REAL)
        *(double *)record = NAN;
    else if (schema->kind == NP_FIELD_MIXED)
        ((NpMixed *)record)->number = NAN;
    else if (schema->kind == NP_FIELD_LIST)
        *(GArray **)record = g_array_new(FALSE, FALSE, schema->element->size);
    else
        visit_parts(schema, record, np_record_init);
}

void np_record_clear(const NpSchema *schema, void *record)
{
    visit_parts(schema, record, np_record_clear);
    if (schema->kind == NP_FIELD_LIST)
        g_array_unref(*(GArray **)record);
    else if (schema->kind == NP_FIELD_MIXED)
        g_free(((NpMixed *)record)->text);
    else if (schema->kind == NP_FIELD_TEXT || schema->kind == NP_FIELD_OPTIONAL)
        g_free(*(void **)record);
}

void *np_record_new(const NpSchema *schema)
{
    void *record = g_malloc(schema->size);
    np_record_init(schema, record);
    return record;
}

void np_record_free(const NpSchema *schema, void *record)
{
    if (record)
        np_record_clear(schema, record);
    g_free(record);
}

void *np_list_add(GArray *list, const NpSchema *schema)
{
    g_array_set_size(list, list->len + 1);
    void *item = item_at(list, list->len - 1);
    np_record_init(schema, item);
    return item;
}

void np_list_cut(GArray *list, const NpSchema *schema, guint count)
{
    if (list->len <= count)
        return;
    for (guint i = count; i < list->len; i++)
        np_record_clear(schema, item_at(list, i));
    g_array_set_size(list, count);
}

void np_list_add_once(GArray *texts, const char *text)
{
    NP_EACH (char *, known, texts) {
        if (g_strcmp0(*known, text) == 0)
            return;
    }
    *(char **)np_list_add(texts, &np_text_schema) = g_strdup(text);
}

void *np_list_at(const GArray *list, double index)
{
    return index >= 0 && index < list->len ? item_at(list, (size_t)index) : NULL;
}

void np_record_move(const NpSchema *schema, void *to, void *record)
{
    np_record_clear(schema, to);
    memcpy(to, record, schema->size);
    np_record_init(schema, record);
}

static json_object *mixed_to_json(const NpMixed *mixed)
{
    if (mixed->text)
        return np_json_new_text(mixed->text);
    return mixed->whole ? np_json_new_whole(mixed->number) : np_json_new_real(mixed->number);
}

static json_object *fields_to_json(const NpMember *field, const char *record, bool as_digest)
{
    json_object *object = json_object_new_object();
    for (; field->key; field++) {
        if (field->use == NP_WRITE_NEVER || (field->use == NP_WRITE_IN_DIGEST && !as_digest))
            continue;
        json_object *value = np_record_to_json(field->schema, record + field->offset, as_digest);
        if (value || field->use != NP_WRITE_IF_KNOWN)
            np_json_set(object, field->key, value);
    }
    return object;
}

static json_object *list_to_json(const NpSchema *element, const GArray *list, bool as_digest)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < list->len; i++)
        json_object_array_add(array, np_record_to_json(element, item_at(list, i), as_digest));
    return array;
}

json_object *np_record_to_json(const NpSchema *schema, const void *record, bool as_digest)
{
    switch (schema->kind) {
    case NP_FIELD_WHOLE:
        return np_json_new_whole(*(const double *)record);
    case NP_FIELD_REAL:
        return np_json_new_real(*(const double *)record);
    case NP_FIELD_INTEGER:
        return json_object_new_int64(*(const int64_t *)record);
    case NP_FIELD_UNSIGNED:
        return json_object_new_uint64(*(const uint64_t *)record);
    case NP_FIELD_FLAG:
        return json_object_new_boolean(*(const bool *)record);
    case NP_FIELD_TEXT:
        return np_json_new_text(*(char *const *)record);
    case NP_FIELD_MIXED:
        return mixed_to_json(record);
    case NP_FIELD_RECORD:
        return fields_to_json(schema->fields, record, as_digest);
    case NP_FIELD_OPTIONAL:
        record = *(void *const *)record;
        return record ? np_record_to_json(schema->element, record, as_digest) : NULL;
    case NP_FIELD_LIST:
        return list_to_json(schema->element, *(GArray *const *)record, as_digest);
    }
    return NULL;
}

/* What can be written as a whole number; so every known one can be cast to int64_t. */
static double whole_or_unknown(double value)
{
    return fabs(value) < NP_LARGEST_WHOLE ? round(value) : NAN;
}

void np_record_from_json(const NpSchema *schema, void *record, json_object *json)
{
    bool is_integer = json_object_is_type(json, json_type_int);
    switch (schema->kind) {
    case NP_FIELD_WHOLE:
        *(double *)record = whole_or_unknown(np_json_as_number(json));
        break;
    case NP_FIELD_REAL:
        *(double *)record = np_json_as_number(json);
        break;
    case NP_FIELD_INTEGER:
        *(int64_t *)record = is_integer ? json_object_get_int64(json) : 0;
        break;
    case NP_FIELD_UNSIGNED:
        *(uint64_t *)record = is_integer ? json_object_get_uint64(json) : 0;
        break;
    case NP_FIELD_FLAG:
        *(bool *)record =
            json_object_is_type(json, json_type_boolean) && json_object_get_boolean(json);
        break;
    case NP_FIELD_TEXT:
        *(char **)record = g_strdup(np_json_as_text(json));
        break;
    case NP_FIELD_MIXED:
        *(NpMixed *)record =
            (NpMixed){g_strdup(np_json_as_text(json)), np_json_as_number(json), is_integer};
        break;
    case NP_FIELD_RECORD:
        for (const NpMember *field = schema->fields; field->key; field++)
            np_record_from_json(field->schema, (char *)record + field->offset,
                                field->use == NP_WRITE_NEVER ? NULL
                                                             : np_json_get(json, field->key));
        break;
    case NP_FIELD_OPTIONAL:
        if (json) {
            *(void **)record = np_record_new(schema->element);
            np_record_from_json(schema->element, *(void **)record, json);
        }
        break;
    case NP_FIELD_LIST:
        NP_JSON_EACH (item, json)
            np_record_from_json(schema->element, np_list_add(*(GArray **)record, schema->element),
                                item);
        break;
    }
}

void np_record_settle(const NpSchema *schema, void *record)
{
    visit_parts(schema, record, np_record_settle);
    if (schema->kind == NP_FIELD_WHOLE) {
        *(double *)record = whole_or_unknown(*(double *)record);
    } else if (schema->kind == NP_FIELD_REAL) {
        g_autoptr(json_object) written = np_json_new_real(*(double *)record);
        *(double *)record = np_json_as_number(written);
    } else if (schema->kind == NP_FIELD_TEXT && *(char **)record) {
        g_autofree char *untrusted = *(char **)record;
        *(char **)record = g_utf8_make_valid(untrusted, -1);
    }
}
