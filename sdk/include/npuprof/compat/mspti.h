/* The MSPTI interface, compatible with the vendor's in source and in binary. Link with -lmspti. */
#ifndef NPUPROF_MSPTI_H
#define NPUPROF_MSPTI_H

#include "mspti_activity.h"
#include "mspti_callback.h"
#include "mspti_cbid.h"
#include "mspti_result.h"

#endif
