/* Finds the chips' models, which lie beside their plugins. */
#include "machine.h"

#include <limits.h>
#include <npuprof/symbols.h>
#include <stdlib.h>

#define MODEL_SUFFIX ".sim.so"

static char own_path[PATH_MAX];

/* At load, because the loader's path may be relative and the program may change its folder. */
__attribute__((constructor)) static void find_own_path(void)
{
    Dl_info library;
    if (!dladdr(own_path, &library) || !realpath(library.dli_fname, own_path))
        own_path[0] = '\0';
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_folder(GPtrArray *paths, const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    guint first = paths->len;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, MODEL_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    if (paths->len > first)
        qsort(paths->pdata + first, paths->len - first, sizeof(char *), compare_paths);
}

/* The models of NPUPROF_SIM_MODELS, and then the installed ones. */
static GPtrArray *model_paths(void)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) given = g_strsplit(secure_getenv("NPUPROF_SIM_MODELS") ?: "", ":", 0);
    for (char **path = given; *path; path++) {
        if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            add_folder(paths, *path);
        else if (**path)
            g_ptr_array_add(paths, g_strdup(*path));
    }
    /* We are in lib/npuprof/sim, or in a folder of that. */
    const char *inside = g_strrstr(own_path, "/sim/");
    g_autofree char *installed =
        inside ? g_strdup_printf("%.*s/plugins", (int)(inside - own_path), own_path) : NULL;
    if (installed)
        add_folder(paths, installed);
    return paths;
}

static const char *find_fault(const npuprof_sim_chip *chip)
{
    if (!chip)
        return "it does not export npuprof_sim_chip_model";
    if (chip->abi_version != NPUPROF_SIM_ABI_VERSION)
        return "it was built for another simulator; rebuild it against this SDK";
    if (!chip->parts || !chip->parts->patterns || !chip->channels || !chip->events ||
        !chip->counter_khz)
        return "it needs parts, channels, events and counter_khz";
    if (!chip->device_wide_task_ids && (chip->task_id_bits < 16 || chip->task_id_bits > 32))
        return "it needs device_wide_task_ids, or task_id_bits from 16 to 32";
    for (const npuprof_sim_part *part = chip->parts; part->patterns; part++)
        if (!part->cube_cores || !part->mhz || (chip->split_cores && !part->vector_cores))
            return "each of its parts needs cores and a clock";
    for (const npuprof_sim_row *row = chip->channels; row->first; row++)
        if (MAX(row->first, row->last) >= PROF_CHANNEL_MAX)
            return "one of its channels is outside the driver's range";
    return NULL;
}

/* NULL, with a message, if it cannot be used. A model is never unloaded. */
static const npuprof_sim_chip *load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        sim_complain("a model is skipped: %s", dlerror());
        return NULL;
    }
    const npuprof_sim_chip *chip = npuprof_symbol_find(library, "npuprof_sim_chip_model");
    const char *fault = find_fault(chip);
    if (fault)
        sim_complain("the model %s is skipped: %s", path, fault);
    return fault ? NULL : chip;
}

static bool part_matches(const npuprof_sim_part *part, const char *soc)
{
    g_auto(GStrv) patterns = g_strsplit(part->patterns, " ", 0);
    for (char **pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, soc))
            return true;
    return false;
}

char *sim_part_name(const npuprof_sim_part *part)
{
    return g_strndup(part->patterns, strcspn(part->patterns, " "));
}

const npuprof_sim_chip *sim_find_model(const char *soc, unsigned chip_id,
                                       const npuprof_sim_part **part, GString *others)
{
    g_autoptr(GPtrArray) paths = model_paths();
    for (guint i = 0; i < paths->len; i++) {
        const npuprof_sim_chip *chip = load(paths->pdata[i]);
        if (!chip)
            continue;
        g_autofree char *name = sim_part_name(chip->parts);
        for (*part = chip->parts; (*part)->patterns; ++*part)
            if (soc ? part_matches(*part, soc) : chip->chip_id == chip_id)
                return chip;
        if (others && !strstr(others->str, name))
            g_string_append_printf(others, "%s%s", others->len ? ", " : "", name);
    }
    return NULL;
}
