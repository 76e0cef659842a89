/* Finds the numbered reports of client.h in a capture. */
#pragma once

#include "capture/write/account.h"
#include "collect/client.h"

/* A stream's slices joined in order, from the oldest that is left. Each must be marked done. */
GByteArray *read_finished_stream(const char *capture, const char *stream, uint32_t record_size);

/*
 * Asserts that no record is torn, repeated or out of its thread's order; that thread t's first
 * `expected[t]` are all there, with their names; and that at most `slack` more follow them.
 */
void assert_numbered_present(const char *capture, const uint64_t *expected, uint32_t threads,
                             uint64_t slack);

/*
 * For a capture with losses: asserts that what is there is whole and in order, and that the account
 * explains the rest of `count` reports a thread. Returns the account's sums, in records.
 */
NpAccountStream assert_numbered_accounted(const char *capture, uint32_t threads, uint64_t count);
