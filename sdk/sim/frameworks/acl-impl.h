/* The twins that do the work. Tools interpose them as well as the public functions. */
#pragma once

#include "runtime.h"

#include <npuprof/sim/acl.h>
#include <npuprof/sim/ge.h>

#define DECLARE_TWIN(name, parameters, arguments) aclError name##Impl parameters;
NPUPROF_SIM_ACL_FUNCTIONS(DECLARE_TWIN)
#undef DECLARE_TWIN
