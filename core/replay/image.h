/* What a kernel's ELF image says about it. Any bytes are safe; NULL is an empty image. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The name of the kernel with this tiling key, or NULL. The caller frees it. */
char *np_image_kernel_name(GBytes *image, uint64_t tiling_key);

/* Whether its kernels talk to other devices by themselves. */
bool np_image_is_lccl(GBytes *image);

bool np_image_has_simt(GBytes *image, const char *kernel);

/* For a mangled name, the identifier in it; else a copy. */
char *np_kernel_plain_name(const char *kernel);
