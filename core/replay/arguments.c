#include "replay/arguments.h"

#include "bus/lock.h"
#include "replay/runtime.h"

/* For each handle, a table of GBytes by parameter. Under the table lock. */
static GHashTable *handles(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return table;
}

void np_argument_handle_reset(const void *handle)
{
    NP_TABLES_SCOPE;
    g_hash_table_insert(handles(), (void *)handle,
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref));
}

void np_argument_handle_set(const void *handle, const void *parameter, GBytes *value)
{
    NP_TABLES_SCOPE;
    GHashTable *values = g_hash_table_lookup(handles(), handle);
    if (values)
        g_hash_table_insert(values, (void *)parameter, value);
    else
        g_bytes_unref(value);
}

NpArgumentSet *np_argument_set_new(void)
{
    NpArgumentSet *set = g_new(NpArgumentSet, 1);
    *set = (NpArgumentSet){g_byte_array_new(), g_array_new(FALSE, FALSE, sizeof(NpArguments))};
    return set;
}

void np_argument_set_free(NpArgumentSet *set)
{
    g_byte_array_unref(set->host_bytes);
    g_array_unref(set->device_blocks);
    g_free(set);
}

/* Each piece starts at a whole word, as it did where it came from. */
static void add_bytes(NpArgumentSet *set, const void *bytes, size_t size)
{
    static const guint8 padding[sizeof(uintptr_t)];
    if (!bytes)
        return;
    g_byte_array_append(set->host_bytes, bytes, (guint)size);
    g_byte_array_append(set->host_bytes, padding, (guint)(-size % sizeof padding));
}

static void add_value(G_GNUC_UNUSED void *parameter, void *value, void *set)
{
    add_bytes(set, g_bytes_get_data(value, NULL), g_bytes_get_size(value));
}

static bool add_handle(NpArgumentSet *set, const void *handle)
{
    NP_TABLES_SCOPE;
    GHashTable *values = g_hash_table_lookup(handles(), handle);
    if (values)
        g_hash_table_foreach(values, add_value, set);
    return values;
}

static bool add_array(NpArgumentSet *set, const void *const *values, const void *function)
{
    size_t count;
    if (!np_rt_parameter_count(function, &count) || (count && !values))
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t size;
        if (!np_rt_parameter_size(function, i, &size))
            return false;
        add_bytes(set, values[i], size);
    }
    return true;
}

void np_argument_set_add(NpArgumentSet *set, const NpArguments *arguments, const void *function)
{
    switch (arguments->form) {
    case NP_ARGUMENTS_ON_HOST:
        add_bytes(set, arguments->bytes, arguments->size);
        break;
    case NP_ARGUMENTS_ON_DEVICE:
        g_array_append_vals(set->device_blocks, arguments, 1);
        break;
    case NP_ARGUMENTS_IN_HANDLE:
        set->incomplete |= !add_handle(set, arguments->bytes);
        break;
    case NP_ARGUMENTS_IN_ARRAY:
        set->incomplete |= !add_array(set, arguments->bytes, function);
        break;
    }
}
