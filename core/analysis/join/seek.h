/*
 * Decides how much of a capture a window needs. Its tasks were launched some unknown time before
 * it, so a quiet pass tries a narrow span first, and a wider one if anything was out of its reach.
 */
#pragma once

#include "analysis/join/merge.h"

/* May set the setup's `earlier_collectives`. */
NpPass np_plan_pass(NpJoinSetup *setup, bool threaded);
