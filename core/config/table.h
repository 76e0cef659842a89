/*
 * The declaration of each setting: the core's in table.c, and the plugins' in their manifests.
 * Every reader, the flags and the manual come from these rows.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The origin of a value that a flag has set. */
#define NP_FLAG_ORIGIN "command line"

#define NP_LAST_ACL_CONFIG 16

typedef enum {
    NP_SETTING_SWITCH,
    NP_SETTING_CHOICE, /* One of `choices`. */
    NP_SETTING_LIST,   /* Items separated by commas; any, unless there are `choices`. */
    NP_SETTING_NUMBER, /* From `min` to `max`, or the default. */
    NP_SETTING_SIZE,   /* A number of MB, from `min` to `max`, or the default. */
    NP_SETTING_TIME,   /* A number of ms from `min` to `max`, typed with its unit; or off. */
    NP_SETTING_TEXT,
    NP_SETTING_PATH, /* A folder. A relative path starts at the current folder. */
    /* A file's absolute path. In an INI file, a relative one starts at that file's folder. */
    NP_SETTING_FILE,
    NP_SETTING_FOLDERS, /* Absolute, separated by colons. */
} NpSettingType;

typedef enum {
    NP_SETTING_FLAG = 1 << 0, /* `record` and `attach` have a flag for it. */
    NP_SETTING_ACL_JSON = 1 << 1,
    NP_SETTING_GE = 1 << 2,
    NP_SETTING_DEVICE = 1 << 3,         /* A chip's plugin serves it. */
    NP_SETTING_INTERNAL = 1 << 4,       /* Programs set it; people do not. */
    NP_SETTING_ALWAYS_ENABLES = 1 << 5, /* `enables` holds in INI files too. */
    NP_SETTING_OP_FLAG = 1 << 6,        /* `op` has a flag for it. */
    NP_SETTING_COMMON = 1 << 7,         /* --help lists its flag among the first. */
    NP_SETTING_SAMPLER = 1 << 8, /* It turns on sampling at a fixed rate, which needs no program. */
} NpSettingTrait;

/* How the parameter JSON writes a value. */
typedef enum {
    NP_PARAMETER_TEXT,     /* Empty for 0, and an empty one stands for off or for the default. */
    NP_PARAMETER_VERBATIM, /* The canonical text, for a setting that the vendor does not have. */
    NP_PARAMETER_INTEGER,
    NP_PARAMETER_PERIOD_MS, /* The period of a rate that is set in Hz. */
    NP_PARAMETER_PERIOD_US,
} NpParameterForm;

/* A key of the parameter JSON that repeats a setting for the vendor's readers. */
typedef struct {
    const char *name;
    NpParameterForm form; /* As text it is "on" or "off". */
    const char *item;     /* It is on while the list holds this. Only such keys are read back. */
} NpParameter;

typedef struct NpSetting {
    const char *key; /* A '*' stands for a module's name or a channel's id. */
    NpSettingType type;
    unsigned traits;
    const char *initial;
    const char *help;

    const char *choices;  /* Separated by spaces. */
    const char *on_means; /* The choice that "on" stands for. */
    int64_t min;
    int64_t max; /* For text, the greatest length. */
    const char *unit;
    /* Stands for its flag's value in --help, if the type's own word says too little. */
    const char *placeholder;
    /* The heading of its group of flags. NULL continues the group of the row before. */
    const char *heading;
    const char *plugin; /* The plugin whose manifest declares it; NULL for the core. */

    const char *enables;        /* The switch that a flag or a vendor's option for it turns on. */
    const char *excludes;       /* A setting that may not be in use together with it. */
    const char *vendor_name;    /* In JSON options and flags, if not the key's last part. */
    const NpParameter *repeats; /* NULL, or ended by one without a name. */
    const char *parameter;      /* Its name in the parameter JSON. */
    NpParameterForm form;
    uint32_t acl_config; /* Its type for aclprofSetConfig. */
    uint64_t bits;       /* The bits of profSwitch that it sets while it is on. */
} NpSetting;

/* The core's own rows. In every list of rows, the last has no key. */
extern const NpSetting np_core_settings[];

/* The row of a key in a list, or NULL. */
const NpSetting *np_setting_among(const NpSetting *rows, const char *key);

/* The row's flag, without its dashes. The caller frees it. */
char *np_setting_flag(const NpSetting *setting);

/* The setting's name in acl.json and GE's options. With '-' for '_', this is also its flag. */
const char *np_setting_vendor_name(const NpSetting *setting);

/* The canonical text of a value as people type it. The caller frees it. */
char *np_setting_parse(const NpSetting *setting, const char *value, GError **error);

/* The canonical text of an NP_SETTING_TIME as a number; 0 for off. */
int64_t np_setting_time_ns(const char *text);

/* The values that a setting takes, in words. The caller frees the text. */
char *np_setting_describe_values(const NpSetting *setting);
