/* STRING_IDS: the other tables hold texts as numbers into it. */
#pragma once

#include "analysis/model.h"
#include "export/database/inserter.h"

typedef struct NpStrings NpStrings;

NpStrings *np_strings_new(NpDatabase *database, const NpProfile *profile);
void np_strings_close(NpStrings *strings);

/* Each gives a text's number, and adds it to the table when it is new. */
NpValue np_string_of_name(NpStrings *strings, NpName name);
NpValue np_string_of_shapes(NpStrings *strings, NpName shapes); /* In quotes, unless unknown. */
NpValue np_string_of_text(NpStrings *strings, const char *text);
