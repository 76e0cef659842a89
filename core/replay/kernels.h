/* The binaries and functions that the program has registered, by their handles. Any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The image is copied, or left out if there is no memory for it. */
void np_kernels_add_binary(const void *binary, const void *image, size_t size);
void np_kernels_add_binary_file(const void *binary, const char *path);

/* Registers a second handle for a binary. */
void np_kernels_add_alias(const void *alias, const void *binary);
void np_kernels_remove_binary(const void *binary);

/* Without a name, the function is the binary's kernel with that tiling key. */
void np_kernels_add_function(const void *function, const void *binary, const char *name,
                             uint64_t tiling_key);

/* A kernel as a launch names it. */
typedef struct {
    const void *function; /* A stub or a handle; NULL if the next two name the kernel. */
    const void *binary;
    uint64_t tiling_key;
    bool is_handle;
} NpKernelId;

/* The kernel's raw name, never NULL. The caller frees it. */
char *np_kernel_name(const NpKernelId *kernel);

/* A new reference to the kernel's ELF image, or NULL. */
GBytes *np_kernel_image(const NpKernelId *kernel);

/* Whether it talks to other devices by itself. */
bool np_kernel_is_lccl(const NpKernelId *kernel);

/* Where its code starts on the device, or 0. */
uint64_t np_kernel_address(const NpKernelId *kernel);
