/* A libruntime.so whose every stream is being captured into a graph. It keeps what it is given. */
#include <stdint.h>
#include <string.h>

int32_t rtsStreamGetAttribute(void *stream, int attribute, uint32_t *value);
int32_t rtCacheLastTaskOpInfo(const void *info, size_t size);

char cached[256];
size_t cached_size;

int32_t rtsStreamGetAttribute(void *stream, int attribute, uint32_t *value)
{
    *value = stream && attribute == 4;
    return 0;
}

int32_t rtCacheLastTaskOpInfo(const void *info, size_t size)
{
    if (size > sizeof cached)
        return 1;
    memcpy(cached, info, size);
    cached_size = size;
    return 0;
}
