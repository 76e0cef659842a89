#include "export/database/database.h"

#include "export/database/tables.h"

void np_write_database(const NpProfile *profile, NpOutputFolder *folder)
{
    g_autofree char *name = g_strdup_printf("msprof_%s.db", np_output_folder_stamp(folder));
    const char *path = np_output_folder_reserve(folder, name);
    if (!path)
        return;
    NpTables tables = {.profile = profile};
    np_database_open(&tables.database, path);
    tables.strings = np_strings_new(&tables.database, profile);

    np_store_session(&tables);
    np_store_enumerations(&tables);
    np_store_calls(&tables);
    np_store_marks(&tables);
    np_store_tasks(&tables);
    np_store_counters(&tables);
    np_store_frequencies(&tables);
    np_store_overlap(&tables);
    np_store_collectives(&tables);

    np_strings_close(tables.strings);
    g_autofree char *failure = np_database_close(&tables.database);
    if (failure)
        np_output_folder_fail(folder, name, failure);
}
