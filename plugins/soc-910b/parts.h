/* The tables that the descriptor points to. */
#pragma once

#include <npuprof/channels.h>
#include <npuprof/decoder.h>
#include <npuprof/reader.h>
#include <npuprof/replay.h>

extern const npuprof_channel_ops soc_910b_collect;
extern const npuprof_decoder soc_910b_decoder;
extern const npuprof_table_ops soc_910b_tables;
extern const npuprof_channel_ops soc_910b_replay;
