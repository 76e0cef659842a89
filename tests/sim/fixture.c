#include "fixture.h"

#include <pthread.h>

void use_machine_with(const char *const *settings)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "NPUPROF_SIM_") && !g_str_equal(*name, "NPUPROF_SIM_MODELS"))
            g_unsetenv(*name);
    for (; *settings; settings++) {
        g_auto(GStrv) words = g_strsplit(*settings, "=", 2);
        g_autofree char *name = g_strconcat("NPUPROF_SIM_", words[0], NULL);
        g_setenv(name, words[1], TRUE);
    }
    npuprof_sim_reset();
}

int start_with(uint32_t device, uint32_t channel, uint32_t period, const void *block, size_t size)
{
    struct prof_start_para para = {PROF_TS_TYPE, period, 1, (void *)block, size};
    return prof_drv_start(device, channel, &para);
}

void start(uint32_t channel, const void *block, size_t size)
{
    g_assert_cmpint(start_with(0, channel, 0, block, size), ==, 0);
}

static void *read_until_off(void *channel)
{
    GByteArray *bytes = g_byte_array_new();
    char buffer[65536];
    for (int size; (size = prof_channel_read(0, (uintptr_t)channel, buffer, sizeof buffer)) >= 0;) {
        g_byte_array_append(bytes, (const uint8_t *)buffer, size);
        if (size == 0)
            g_usleep(100);
    }
    return bytes;
}

GByteArray *stop_and_read(uint32_t channel)
{
    pthread_t reader;
    void *bytes;
    g_assert_cmpint(pthread_create(&reader, NULL, read_until_off, (void *)(uintptr_t)channel), ==,
                    0);
    g_assert_cmpint(prof_stop(0, channel), ==, 0);
    pthread_join(reader, &bytes);
    return bytes;
}

bool is_listed(uint32_t device, uint32_t channel)
{
    struct channel_list list;
    g_assert_cmpint(prof_drv_get_channels(device, &list), ==, 0);
    for (uint32_t i = 0; i < list.channel_num; i++)
        if (list.channel[i].channel_id == channel)
            return true;
    return false;
}
