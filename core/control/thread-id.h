/* The kernel's id of the calling thread, without a system call each time. */
#pragma once

#include <stdint.h>

uint32_t np_current_thread_id(void);
