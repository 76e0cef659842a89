#include "replay/kernels.h"

#include "bus/lock.h"
#include "replay/image.h"
#include "replay/runtime.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const void *binary;
    char *name;
    uint64_t tiling_key;
} Function;

static void free_function(void *function)
{
    g_free(((Function *)function)->name);
    g_free(function);
}

/*
 * Both are under the table lock, which survives a fork: libraries register their kernels when
 * they are loaded, and a program may fork its workers after that.
 */
static GHashTable *images(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    return table;
}

static GHashTable *functions(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(NULL, NULL, NULL, free_function);
    return table;
}

/* Takes `image`, which may be NULL. A handle may have been another binary's. */
static void set_image(const void *binary, GBytes *image)
{
    NP_TABLES_SCOPE;
    if (image)
        g_hash_table_insert(images(), (void *)binary, image);
    else
        g_hash_table_remove(images(), binary);
}

static GBytes *image_of(const void *binary)
{
    NP_TABLES_SCOPE;
    GBytes *image = g_hash_table_lookup(images(), binary);
    return image ? g_bytes_ref(image) : NULL;
}

void np_kernels_add_binary(const void *binary, const void *image, size_t size)
{
    void *copy = image ? g_try_malloc(size) : NULL;
    set_image(binary, copy ? g_bytes_new_take(memcpy(copy, image, size), size) : NULL);
}

void np_kernels_add_binary_file(const void *binary, const char *path)
{
    char *contents;
    gsize size;
    bool read = path && g_file_get_contents(path, &contents, &size, NULL);
    set_image(binary, read ? g_bytes_new_take(contents, size) : NULL);
}

void np_kernels_add_alias(const void *alias, const void *binary)
{
    set_image(alias, image_of(binary));
}

void np_kernels_remove_binary(const void *binary)
{
    set_image(binary, NULL);
}

void np_kernels_add_function(const void *function, const void *binary, const char *name,
                             uint64_t tiling_key)
{
    Function *entry = g_new(Function, 1);
    *entry = (Function){binary, g_strdup(name), tiling_key};
    NP_TABLES_SCOPE;
    g_hash_table_insert(functions(), (void *)function, entry);
}

/* The caller frees the name. */
static Function describe(const NpKernelId *kernel)
{
    Function found = {kernel->binary, NULL, kernel->tiling_key};
    NP_TABLES_SCOPE;
    const Function *entry = g_hash_table_lookup(functions(), kernel->function);
    if (entry)
        found = (Function){entry->binary, g_strdup(entry->name), entry->tiling_key};
    return found;
}

char *np_kernel_name(const NpKernelId *kernel)
{
    char *name = kernel->is_handle ? np_rt_function_name(kernel->function) : NULL;
    if (name)
        return name;
    Function function = describe(kernel);
    if (function.name)
        return function.name;
    g_autoptr(GBytes) image = image_of(function.binary);
    name = np_image_kernel_name(image, function.tiling_key);
    return name ? name : g_strdup_printf("kernel_%" PRIu64, function.tiling_key);
}

GBytes *np_kernel_image(const NpKernelId *kernel)
{
    Function function = describe(kernel);
    g_free(function.name);
    return image_of(function.binary);
}

bool np_kernel_is_lccl(const NpKernelId *kernel)
{
    g_autoptr(GBytes) image = np_kernel_image(kernel);
    return np_image_is_lccl(image);
}

uint64_t np_kernel_address(const NpKernelId *kernel)
{
    return kernel->is_handle
               ? np_rt_function_address(kernel->function)
               : np_rt_kernel_address(kernel->function, kernel->binary, kernel->tiling_key);
}
