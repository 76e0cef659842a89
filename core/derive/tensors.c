#include "derive/tensors.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

double np_element_bytes(const char *type)
{
    static const struct {
        const char *name;
        double bytes;
    } without_width[] = {{"FLOAT", 4}, {"DOUBLE", 8}, {"BOOL", 1}};
    if (!type)
        return NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(without_width); i++) {
        if (g_str_equal(type, without_width[i].name))
            return without_width[i].bytes;
    }
    /* In the other names, the first number is the width in bits. */
    const char *width = strpbrk(type, G_CSET_DIGITS);
    return width ? (double)strtoul(width, NULL, 10) / 8 : NAN;
}

static void parse_shape(NpTensor *tensor, const char *text)
{
    g_auto(GStrv) dimensions = g_strsplit(text, ",", NP_MAX_DIMENSIONS);
    tensor->rank = g_strv_length(dimensions);
    tensor->elements = tensor->rank > 0;
    for (unsigned i = 0; i < tensor->rank; i++) {
        /* An open dimension is recorded as -1, or as that in 32 bits without a sign. */
        guint64 size;
        bool is_known =
            g_ascii_string_to_unsigned(dimensions[i], 10, 0, UINT32_MAX - 2, &size, NULL);
        tensor->shape[i] = is_known ? (double)size : NAN;
        tensor->elements *= tensor->shape[i];
    }
}

/* FRACTAL_NZ ends with the tiles across, the tiles down, and a tile's rows and columns. */
static void find_matrix(NpTensor *tensor, const char *format)
{
    const double *end = tensor->shape + tensor->rank;
    tensor->rows = tensor->columns = NAN;
    if (!format || !g_str_has_prefix(format, "FRACTAL")) {
        tensor->rows = tensor->rank >= 2 ? end[-2] : NAN;
        tensor->columns = tensor->rank >= 2 ? end[-1] : NAN;
    } else if (g_str_has_prefix(format, "FRACTAL_NZ") && tensor->rank >= 4) {
        tensor->rows = end[-3] * end[-2];
        tensor->columns = end[-4] * end[-1];
    }
}

GArray *np_tensors_parse(const char *shapes, const char *types, const char *formats)
{
    g_auto(GStrv) shape_list = g_strsplit(shapes ? shapes : "", ";", -1);
    g_auto(GStrv) type_list = g_strsplit(types ? types : "", ";", -1);
    g_auto(GStrv) format_list = g_strsplit(formats ? formats : "", ";", -1);
    GArray *tensors = g_array_new(FALSE, FALSE, sizeof(NpTensor));
    char **type = type_list, **format = format_list;
    for (char **shape = shape_list; *shape; shape++) {
        NpTensor tensor = {0};
        parse_shape(&tensor, *shape);
        tensor.bytes = tensor.rank > 0 ? tensor.elements * np_element_bytes(*type) : 0;
        find_matrix(&tensor, *format);
        g_array_append_val(tensors, tensor);
        type += *type != NULL;
        format += *format != NULL;
    }
    return tensors;
}
