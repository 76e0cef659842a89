/* The AI CPU side sends the names that it has hashed through its channel, when that stops. */
#pragma once

#include <npuprof/channels.h>

/* This text comes before the first name. */
#define NP_DEVICE_NAMES_MARK "###drv_hashdata###"

bool np_channel_carries_names(const npuprof_channel *channel);

/* Moves the names to the dictionary and closes up the other records. Returns their size. */
size_t np_take_device_names(uint8_t *records, size_t size);
