/* A plugin's descriptor, checked and copied to full size: what an older plugin lacks is zero. */
#pragma once

#include <glib.h>
#include <npuprof/channels.h>
#include <npuprof/plugin.h>
#include <npuprof/reader.h>
#include <npuprof/replay.h>

/* `plugin` points to the other members, so this must not move. */
typedef struct {
    npuprof_plugin plugin;
    npuprof_channel_ops collect, replay;
    npuprof_decoder decoder;
    npuprof_traits traits;
    npuprof_table_ops tables;
} NpDescriptor;

/* `name` and `is_soc` are what the manifest says. */
gboolean np_descriptor_adopt(NpDescriptor *copy, const npuprof_plugin *exported, const char *name,
                             bool is_soc, GError **error);
