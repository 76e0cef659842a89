/* A library that registers a callback and is then unloaded, as the C executor's is. */
#include <prof_api.h>
#include <stdio.h>

MSVP_PROF_API int32_t client_callback(uint32_t kind, void *data, uint32_t size);

int32_t client_callback(uint32_t kind, void *data, uint32_t size)
{
    (void)kind, (void)size;
    printf("client:%u ", ((struct MsprofCommandHandle *)data)->type);
    return 0;
}
