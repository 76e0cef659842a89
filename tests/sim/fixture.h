/* A fresh simulated machine for each test, and a careful reader of its channels. */
#pragma once

#include "support/support.h"

#include <npuprof/bytes.h>
#include <npuprof/hal.h>
#include <npuprof/sim/control.h>

/* Each setting is NAME=VALUE, without NPUPROF_SIM_. Those of the last machine are forgotten. */
void use_machine_with(const char *const *settings);
#define use_machine(...) use_machine_with((const char *const[]){__VA_ARGS__ __VA_OPT__(, ) NULL})

int start_with(uint32_t device, uint32_t channel, uint32_t period, const void *block, size_t size);

/* On device 0, asserting success. */
void start(uint32_t channel, const void *block, size_t size);

/* Stops a channel of device 0 while another thread reads it to its end. */
GByteArray *stop_and_read(uint32_t channel);

bool is_listed(uint32_t device, uint32_t channel);
