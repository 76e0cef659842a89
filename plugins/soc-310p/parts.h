/* What the plugin's files share. */
#pragma once

#include <npuprof/chip/hwts.h>
#include <npuprof/decoder.h>
#include <npuprof/replay.h>

extern const npuprof_channel_ops soc_310p_collect;
extern const npuprof_decoder soc_310p_decoder;
extern const npuprof_channel_ops soc_310p_replay;
