/* The arguments of launches, in which the addresses of a kernel's operands are sought. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    NP_ARGUMENTS_ON_HOST,
    NP_ARGUMENTS_ON_DEVICE,
    NP_ARGUMENTS_IN_HANDLE, /* `bytes` is a handle from aclrtKernelArgsInit. */
    NP_ARGUMENTS_IN_ARRAY,  /* `bytes` is an array of pointers, one to each parameter. */
} NpArgumentForm;

/* The arguments as a launch gives them. */
typedef struct {
    const void *bytes;
    size_t size;
    NpArgumentForm form;
} NpArguments;

/* These follow the program as it builds arguments in a handle. Any thread. */
void np_argument_handle_reset(const void *handle);

/* Takes `value`. */
void np_argument_handle_set(const void *handle, const void *parameter, GBytes *value);

/* The arguments of one or more launches, which stay valid after those calls have returned. */
typedef struct {
    GByteArray *host_bytes;
    GArray *device_blocks; /* NpArguments. */
    bool incomplete;       /* Some launch did not show its arguments. */
} NpArgumentSet;

NpArgumentSet *np_argument_set_new(void);
void np_argument_set_free(NpArgumentSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NpArgumentSet, np_argument_set_free)

/* `function` is the kernel's handle, which tells the sizes of the parameters in an array. */
void np_argument_set_add(NpArgumentSet *set, const NpArguments *arguments, const void *function);
