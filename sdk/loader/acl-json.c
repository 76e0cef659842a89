/* An object of its own, so that an executor which does not call it links without json-c. */
#include "failure.h"

#include <npuprof/loader.h>

#include <errno.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"

static int refuse_at(const char *path, const char *text, size_t offset, const char *cause)
{
    unsigned line = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n' && text[i + 1];
    char why[128];
    snprintf(why, sizeof why, "line %u is not valid JSON: %s", line, cause);
    return npuprof_loader_fail(path, why);
}

static int init_from_object(const char *path, json_object *root)
{
    if (!json_object_is_type(root, json_type_object))
        return npuprof_loader_fail(path, "it must be one JSON object, as in {\"profiler\": {...}}");
    json_object *profiler = json_object_object_get(root, "profiler");
    int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    return npuprof_loader_init(profiler ? json_object_to_json_string_ext(profiler, flags) : NULL);
}

static int init_from_text(const char *path, const char *text)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    if (!text[strspn(text, BLANKS)])
        return NPUPROF_LOADER_OK;
    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return npuprof_loader_fail(path, strerror(ENOMEM));
    json_object *root = json_tokener_parse_ex(tokener, text, -1);
    enum json_tokener_error fault = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    int result = fault != json_tokener_success
                     ? refuse_at(path, text, end, json_tokener_error_desc(fault))
                     : init_from_object(path, root);
    json_object_put(root);
    json_tokener_free(tokener);
    return result;
}

int npuprof_loader_init_from_file(const char *acl_json)
{
    FILE *file = acl_json ? fopen(acl_json, "re") : NULL;
    if (!file)
        return !acl_json || errno == ENOENT ? NPUPROF_LOADER_OK
                                            : npuprof_loader_fail(acl_json, strerror(errno));
    char *text = NULL;
    size_t room = 0;
    ssize_t size = getdelim(&text, &room, '\0', file);
    int result = NPUPROF_LOADER_OK;
    if (size < 0 && !feof(file))
        result = npuprof_loader_fail(acl_json, strerror(errno));
    else if (size > 0 && text[size - 1] == '\0')
        result = npuprof_loader_fail(acl_json, "it is not UTF-8 text; save it as that");
    else if (size > 0)
        result = init_from_text(acl_json, text);
    free(text);
    fclose(file);
    return result;
}
