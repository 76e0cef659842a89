#include "texts.h"

#include <string.h>

#define STEP_PREFIX "ProfilerStep#"

TextForms *forms_of(Profile *profile, Text text)
{
    if (G_UNLIKELY(text >= profile->forms->len))
        g_array_set_size(profile->forms, text + 1);
    return &g_array_index(profile->forms, TextForms, text);
}

bool parse_step_id(const char *name, uint64_t *id)
{
    const char *prefix = strstr(name, STEP_PREFIX);
    guint64 number = 0;
    bool parsed = prefix && g_ascii_string_to_unsigned(prefix + strlen(STEP_PREFIX), 10, 0,
                                                       INT64_MAX - 1, &number, NULL);
    *id = number;
    return parsed;
}

uint32_t name_kind(npuprof_reading *reading, Profile *profile, Text name)
{
    TextForms *forms = forms_of(profile, name);
    if (!name || forms->kind)
        return forms->kind;
    const char *text = reading->text_of(reading, text_cell(name));
    forms->kind = NAME_IS_EXAMINED;
    if (parse_step_id(text, &(uint64_t){0}))
        forms->kind |= NAME_IS_STEP;
    if (g_str_equal(text, "empty_tensor") || g_str_equal(text, "malloc_workspace"))
        forms->kind |= NAME_IS_ALLOCATION;
    if (g_str_has_prefix(text, "aten") || g_str_has_prefix(text, "npu"))
        forms->kind |= NAME_IS_ATEN;
    return forms->kind;
}

static GStrv items_of(npuprof_reading *reading, Text list)
{
    return g_strsplit(reading->text_of(reading, text_cell(list)), ";", -1);
}

static Text joined(npuprof_reading *reading, const char *separator, GStrv items)
{
    g_autofree char *text = g_strjoinv(separator, items);
    return text_in(npuprof_text(reading, text));
}

Text as_lines(npuprof_reading *reading, Profile *profile, Text list)
{
    TextForms *forms = forms_of(profile, list);
    if (list && !forms->lines) {
        g_auto(GStrv) items = items_of(reading, list);
        forms->lines = joined(reading, ";\r\n", items);
    }
    return forms->lines;
}

Text as_folded(npuprof_reading *reading, Profile *profile, Text stack)
{
    TextForms *forms = forms_of(profile, stack);
    if (!stack || forms->folded)
        return forms->folded;
    g_auto(GStrv) frames = items_of(reading, stack);
    guint count = g_strv_length(frames);
    g_autofree char **reversed = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        reversed[i] = g_strstrip(frames[count - 1 - i]);
    forms->folded = joined(reading, ";", reversed);
    return forms->folded;
}

/* The tracer cuts the folders of site-packages off a path. A C function reads "<built-in ...>". */
static bool is_own_frame(const char *frame)
{
    static const char *const packages[] = {"torch/", "torch_npu/"};
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++) {
        const char *found = strstr(frame, packages[i]);
        if (found == frame ||
            (found && found - frame >= 9 && g_str_has_prefix(found - 9, "packages/")))
            return false;
    }
    return strstr(frame, "): ") != NULL;
}

Text source_of(npuprof_reading *reading, Profile *profile, Text stack)
{
    TextForms *forms = forms_of(profile, stack);
    if (!stack || forms->source_is_sought)
        return forms->source;
    forms->source_is_sought = true;
    g_auto(GStrv) frames = items_of(reading, stack);
    for (char **frame = frames; *frame && !forms->source; frame++) {
        if (is_own_frame(*frame))
            forms->source = text_in(npuprof_text(reading, *frame));
    }
    return forms->source;
}
