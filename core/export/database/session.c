/* The tables that describe the capture as a whole. */
#include "export/database/tables.h"

#include "export/values.h"

static const NpSchema meta_data = {"META_DATA", "name TEXT, value TEXT"};
static const NpSchema session_time = {"SESSION_TIME_INFO",
                                      "startTimeNs INTEGER, endTimeNs INTEGER"};
static const NpSchema host_info = {"HOST_INFO", "hostUid TEXT, hostName TEXT"};
static const NpSchema npu_info = {"NPU_INFO", "id INTEGER, name TEXT"};
static const NpSchema rank_map = {"RANK_DEVICE_MAP", "rankId INTEGER, deviceId INTEGER"};

static void store_metadata(NpTables *tables)
{
    const NpCapture *capture = tables->profile->capture;
    const GPtrArray *problems = capture->completeness->problems;
    g_autoptr(NpInserter) rows = np_inserter_new(&tables->database, &meta_data);
    NP_INSERT(rows, np_db_text("SCHEMA_VERSION"), np_db_text("1.2.0"));
    NP_INSERT(rows, np_db_text("SCHEMA_VERSION_MAJOR"), np_db_text("1"));
    NP_INSERT(rows, np_db_text("SCHEMA_VERSION_MINOR"), np_db_text("2"));
    NP_INSERT(rows, np_db_text("SCHEMA_VERSION_MICRO"), np_db_text("0"));
    if (capture->simulated)
        NP_INSERT(rows, np_db_text("NPUPROF_SIMULATED"), np_db_text(capture->simulated));
    for (guint i = 0; i < problems->len; i++)
        NP_INSERT(rows, np_db_text("NPUPROF_INCOMPLETE"), np_db_text(problems->pdata[i]));
}

void np_store_session(NpTables *tables)
{
    const NpProfile *profile = tables->profile;
    const NpCapture *capture = profile->capture;
    store_metadata(tables);

    g_autoptr(NpInserter) times = np_inserter_new(&tables->database, &session_time);
    NP_INSERT(times, np_db_integer(profile->start_ns), np_db_integer(profile->end_ns));
    g_autoptr(NpInserter) host = np_inserter_new(&tables->database, &host_info);
    NP_INSERT(host, np_db_text(capture->host_uid), np_db_text(capture->hostname));

    g_autoptr(NpInserter) chips = np_inserter_new(&tables->database, &npu_info);
    g_autoptr(NpInserter) ranks = np_inserter_new(&tables->database, &rank_map);
    for (uint32_t d = 0; d < profile->device_count; d++) {
        NpValue device = np_db_integer(profile->devices[d].id);
        NP_INSERT(chips, device, np_db_text(np_product_name(profile)));
        NP_INSERT(ranks, np_db_integer(capture->rank), device);
    }
}
