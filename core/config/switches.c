/* The profSwitch word, from the settings and back. Plain switches have their bits in the table. */
#include "config/table.h"
#include "config/vendor.h"

#define BIT(n) (UINT64_C(1) << (n))
#define MSPROFTX BIT(7) /* Only aclprofStart sets it; the settings reach the marks directly. */
#define AICORE_SHAPE BIT(35)
#define AICPU_MODEL BIT(62)

/* Each level adds its bits to those of the lower ones, and is recognised by `mark`. */
typedef struct {
    const char *name;
    uint64_t mark;
    uint64_t implied;
} Level;

static const struct {
    const char *key;
    Level levels[5];
} ladders[] = {
    {"collect.task_time",
     {{"l0", BIT(11), BIT(26)}, {"l1", BIT(1)}, {"l2", BIT(13)}, {"l3", BIT(15)}}},
    {"collect.ge_api", {{"l0", BIT(9)}, {"l1", BIT(24)}}},
};

static uint64_t level_bits(const Level *levels, const char *name)
{
    uint64_t bits = 0;
    for (const Level *level = levels; level->name; level++) {
        bits |= level->mark | level->implied;
        if (g_str_equal(level->name, name))
            return bits;
    }
    return 0;
}

static const char *level_name(const Level *levels, uint64_t bits)
{
    const char *name = "off";
    for (const Level *level = levels; level->name; level++)
        if (bits & level->mark)
            name = level->name;
    return name;
}

uint64_t np_settings_switch(const NpSettings *settings)
{
    uint64_t bits = AICPU_MODEL;
    for (const NpSetting *setting = np_core_settings; setting->key; setting++)
        if (setting->bits && np_settings_flag(settings, setting->key))
            bits |= setting->bits;
    for (size_t i = 0; i < G_N_ELEMENTS(ladders); i++)
        bits |= level_bits(ladders[i].levels, np_settings_text(settings, ladders[i].key));
    if (np_settings_flag(settings, "collect.aicore_shape") &&
        g_str_equal(np_settings_text(settings, "collect.task_time"), "l0"))
        bits |= AICORE_SHAPE;
    return bits;
}

static void follow(NpSettings *settings, const char *key, bool on, const char *origin)
{
    np_settings_set(settings, key, on ? "on" : "off", origin, NULL);
}

void np_settings_apply_switch(NpSettings *settings, uint64_t bits, const char *origin)
{
    /* A bit that two settings share belongs to the first; a setting follows its lowest bit. */
    uint64_t unclaimed = bits;
    for (const NpSetting *setting = np_core_settings; setting->key; setting++) {
        if (setting->type != NP_SETTING_SWITCH || !setting->bits)
            continue;
        bool on = unclaimed & setting->bits & -setting->bits;
        follow(settings, setting->key, on, origin);
        if (on)
            unclaimed &= ~setting->bits;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ladders); i++)
        np_settings_set(settings, ladders[i].key, level_name(ladders[i].levels, bits), origin,
                        NULL);
    follow(settings, "collect.msproftx", bits & MSPROFTX, origin);
    follow(settings, "collect.aicore_shape", bits & AICORE_SHAPE, origin);
}
