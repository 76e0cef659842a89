/* What the parts of the assembly share: room for their records, names and the process id. */
#include "live/activity/assembly.h"

#include "collect/names.h"
#include "live/activity/delivery.h"

#include <unistd.h>

/* Records gather here, so that the delivery's lock is taken rarely. */
static struct {
    _Alignas(64) char bytes[32768];
    size_t size;
} staged;

static uint32_t process_id;

void np_assembly_begin(void)
{
    process_id = (uint32_t)getpid();
}

uint32_t np_assembly_process_id(void)
{
    return process_id;
}

void np_assembly_publish(void)
{
    if (staged.size)
        np_delivery_add(staged.bytes, staged.size);
    memset(staged.bytes, 0, staged.size);
    staged.size = 0;
}

void *np_assembly_new_record(size_t size)
{
    if (staged.size + size > sizeof staged.bytes)
        np_assembly_publish();
    staged.size += size;
    return staged.bytes + staged.size - size;
}

const char *np_assembly_name(uint64_t hash)
{
    const char *name = np_name_lookup(hash);
    return name ? name : "";
}
