/* The ENUM_ tables, which name the numbers in the others. */
#include "export/database/tables.h"

#include "analysis/enums.h"
#include "analysis/overlap.h"

/* CANN's components, by the ids that its logs and memory records use. */
static const NpEnumEntry modules[] = {{0, "SLOG"},        {1, "IDEDD"},     {2, "SCC"},
                                      {3, "HCCL"},        {4, "FMK"},       {5, "CCU"},
                                      {6, "DVPP"},        {7, "RUNTIME"},   {8, "CCE"},
                                      {9, "HDC"},         {10, "DRV"},      {11, "NET"},
                                      {22, "DEVMM"},      {23, "KERNEL"},   {24, "LIBMEDIA"},
                                      {25, "CCECPU"},     {27, "ROS"},      {28, "HCCP"},
                                      {29, "ROCE"},       {30, "TEFUSION"}, {31, "PROFILING"},
                                      {32, "DP"},         {33, "APP"},      {34, "TS"},
                                      {35, "TSDUMP"},     {36, "AICPU"},    {37, "LP"},
                                      {38, "TDT"},        {39, "FE"},       {40, "MD"},
                                      {41, "MB"},         {42, "ME"},       {43, "IMU"},
                                      {44, "IMP"},        {45, "GE"},       {47, "CAMERA"},
                                      {48, "ASCENDCL"},   {49, "TEEOS"},    {50, "ISP"},
                                      {51, "SIS"},        {52, "HSM"},      {53, "DSS"},
                                      {54, "PROCMGR"},    {55, "BBOX"},     {56, "AIVECTOR"},
                                      {57, "TBE"},        {58, "FV"},       {60, "TUNE"},
                                      {61, "HSS"},        {62, "FFTS"},     {63, "OP"},
                                      {64, "UDF"},        {65, "HICAID"},   {66, "TSYNC"},
                                      {67, "AUDIO"},      {68, "TPRT"},     {69, "ASCENDCKERNEL"},
                                      {70, "ASYS"},       {71, "ATRACE"},   {72, "RTC"},
                                      {73, "SYSMONITOR"}, {74, "AMP"},      {75, "ADETECT"},
                                      {76, "MBUFF"},      {77, "CUSTOM"},   {0}};

static const NpEnumEntry api_levels[] = {
    {NP_LEVEL_RUNTIME, "runtime"}, {NP_LEVEL_COMMUNICATION, "communication"},
    {NP_LEVEL_NODE, "node"},       {NP_LEVEL_MODEL, "model"},
    {NP_LEVEL_ACL, "acl"},         {0}};

static const NpEnumEntry overlap_kinds[] = {{NP_OVERLAP_COMPUTING, "COMPUTE"},
                                            {NP_OVERLAP_COMMUNICATION, "COMMUNICATION"},
                                            {NP_OVERLAP_EXPOSED, "COMM_NOT_OVERLAP_COMP"},
                                            {NP_OVERLAP_FREE, "FREE"},
                                            {NP_DB_INVALID, "RESERVE"},
                                            {0}};

/* What the database adds after the values of a set. */
static const NpEnumEntry hccl_ending[] = {
    {255, "RESERVED"}, {65534, "N/A"}, {NP_DB_INVALID, "INVALID_TYPE"}, {0}};
static const NpEnumEntry copy_ending[] = {{NP_DB_INVALID, "other"}, {0}};

static void store(NpTables *tables, const char *name, const NpEnumEntry *entries,
                  const NpEnumEntry *ending)
{
    const NpSchema schema = {name, "id INTEGER PRIMARY KEY, name TEXT"};
    g_autoptr(NpInserter) rows = np_inserter_new(&tables->database, &schema);
    for (; entries->name; entries++) {
        if (!ending || entries->value < ending->value)
            NP_INSERT(rows, np_db_integer(entries->value), np_db_text(entries->name));
    }
    for (; ending && ending->name; ending++)
        NP_INSERT(rows, np_db_integer(ending->value), np_db_text(ending->name));
}

void np_store_enumerations(NpTables *tables)
{
    store(tables, "ENUM_MODULE", modules, NULL);
    store(tables, "ENUM_API_TYPE", api_levels, NULL);
    store(tables, "ENUM_OVERLAP_ANALYSIS_TYPE", overlap_kinds, NULL);
    store(tables, "ENUM_MSTX_EVENT_TYPE", np_enum_entries(NP_ENUM_MARK_EVENT), NULL);
    store(tables, "ENUM_MEMCPY_OPERATION", np_enum_entries(NP_ENUM_COPY_DIRECTION), copy_ending);
    store(tables, "ENUM_HCCL_DATA_TYPE", np_enum_entries(NP_ENUM_HCCL_DATA_TYPE), hccl_ending);
    store(tables, "ENUM_HCCL_LINK_TYPE", np_enum_entries(NP_ENUM_HCCL_LINK), hccl_ending);
    store(tables, "ENUM_HCCL_TRANSPORT_TYPE", np_enum_entries(NP_ENUM_HCCL_TRANSPORT), hccl_ending);
    store(tables, "ENUM_HCCL_RDMA_TYPE", np_enum_entries(NP_ENUM_HCCL_RDMA_KIND), hccl_ending);
}
