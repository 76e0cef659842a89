/* The names that the AI CPU has hashed. The host needs them for its dictionary. Any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t names_intern(const char *text, size_t length);

/* Sends every interned name down a device's channel, as records of level 0. */
void names_send(uint32_t device);
