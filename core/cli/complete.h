#pragma once

#include "cli/command.h"

/* Prints what may stand in the place of the last word typed. Both lists end with NULL. */
void np_complete(const NpCommand *const *commands, char *const *typed);
