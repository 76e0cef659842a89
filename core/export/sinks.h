/* The sinks of an export. Each writes one file, and knows a format and no entity. */
#pragma once

#include "export/target.h"
#include "output/output.h"

void np_add_csv_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);
void np_add_text_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);
void np_add_database_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);
/* The file is not made if it has no row. */
void np_add_json_sink(const NpTarget *target, NpOutputFolder *folder, const NpViewFile *file);
