/* Reads a capture as the exports do. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/counters.h"
#include "plugin/registry.h"
#include "support/support.h"

/* The one capture in the folder, which must have lost nothing. */
static inline NpProfile *complete_profile(const char *folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NpRegistry) plugins = np_registry_new(NULL);
    g_autofree char *path = test_glob_one("%s/PROF_*", folder);
    NpCapture *capture = np_capture_open(path, &error);
    g_assert_no_error(error);
    NpProfile *profile = np_analyse(capture, &(NpAnalysisOptions){plugins}, &error);
    g_assert_no_error(error);
    const GPtrArray *problems = capture->completeness->problems;
    g_assert_cmpstr(problems->len ? problems->pdata[0] : NULL, ==, NULL);
    g_assert_true(np_is_complete(capture->completeness));
    return profile;
}
