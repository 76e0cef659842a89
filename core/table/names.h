/* Every distinct text of a capture, stored once and known by a small number. */
#pragma once

#include <glib.h>
#include <npuprof/table.h>
#include <stdint.h>

/* Equal texts have equal numbers, dense from 0, so an output can escape each text once. */
typedef uint32_t NpName;

#define NP_NO_NAME ((NpName)0) /* Not known. Its text is "N/A". */

typedef struct NpNames NpNames;

NpNames *np_names_new(void);
void np_names_free(NpNames *names);

/* Any thread may add. Which number a text gets depends on their timing, so no output may show it
 * as an order. */
NpName np_names_add(NpNames *names, const char *text);
NpName np_names_add_bytes(NpNames *names, const char *text, size_t length);
NpName np_names_add_number(NpNames *names, uint64_t number);

/* A name's text: untrusted bytes, not always UTF-8. Valid as long as `names`. Takes no lock. */
const char *np_names_text(const NpNames *names, NpName name);

static inline npuprof_cell np_name_cell(NpName name)
{
    return npuprof_integer(name == NP_NO_NAME ? NPUPROF_UNKNOWN : name);
}

static inline NpName np_cell_name(npuprof_cell cell)
{
    return npuprof_is_known(cell) ? (NpName)cell.integer : NP_NO_NAME;
}
