/* An object of its own, so that an executor which does not call it links without json-c. */
#include <npuprof/loader.h>

#include <json.h>

int npuprof_loader_init_from_file(const char *acl_json)
{
    json_object *file = acl_json ? json_object_from_file(acl_json) : NULL;
    json_object *profiler = json_object_object_get(file, "profiler");
    int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    int result =
        npuprof_loader_init(profiler ? json_object_to_json_string_ext(profiler, flags) : NULL);
    json_object_put(file);
    return result;
}
