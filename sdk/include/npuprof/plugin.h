/*
 * What a plugin exports: one constant descriptor. It links to nothing of npuprof.
 *
 * Every struct has a known size and grows only at its end, so a plugin built against an older
 * SDK keeps loading. NPUPROF_ABI_VERSION changes only when that is no longer true.
 *
 * Whatever can fail, in a plugin or in the core, returns `const char *`: NULL, or a text that says
 * why and stays valid, such as a literal or strerror's. A bool only answers a question, and what
 * finds or makes something returns NULL for none.
 */
#ifndef NPUPROF_PLUGIN_H
#define NPUPROF_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#else
/* A callback that returns int or bool for `const char *` would crash the job. GCC 14 refuses it. */
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#endif

#define NPUPROF_ABI_VERSION 2

/* Whether a table, as its owner was compiled, reaches as far as `member`. */
#define NPUPROF_HAS(table, member)                                                                 \
    ((table)->size >= offsetof(__typeof__(*(table)), member) + sizeof((table)->member))

/* The core's services. They are valid for the life of the process, on any thread. */
typedef struct npuprof_services {
    size_t size;
    /* Writes one line on stderr. */
    void (*log)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    /* A value of this plugin's manifest, or NULL. */
    const char *(*manifest)(const struct npuprof_services *services, const char *section,
                            const char *key);
    /*
     * A value for one part: from the first section named "SECTION PATTERN" whose pattern matches
     * the SoC string and that has the key, else SECTION itself.
     */
    const char *(*part_manifest)(const struct npuprof_services *services, const char *soc,
                                 const char *section, const char *key);
} npuprof_services;

typedef struct npuprof_plugin {
    uint32_t abi_version;
    uint32_t size;
    const char *name;
    /* Optional. Called once, before anything else. Returns NULL, or why the plugin cannot run. */
    const char *(*init)(const npuprof_services *services);

    /* A SoC plugin has these. */
    const struct npuprof_channel_ops *collect; /* channels.h */
    const struct npuprof_decoder_ops *decoder; /* decoder.h */

    const struct npuprof_module *module; /* module.h; a module plugin has this or `tables` */

    /* The shortest descriptor that loads ends here. What follows is optional. */
    const struct npuprof_table_ops *tables;          /* reader.h */
    const struct npuprof_channel_ops *replay;        /* channels.h, for each replay pass */
    const struct npuprof_instr_format *instructions; /* replay.h */
} npuprof_plugin;

/* The one symbol that a plugin defines. */
__attribute__((visibility("default"))) extern const npuprof_plugin npuprof_plugin_descriptor;

#ifdef __cplusplus
}
#endif

#endif
