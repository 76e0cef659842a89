/* Looks through a folder for archives of profiles, such as one from each rank. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GPtrArray *archives; /* Their paths. One that lies beside its unpacked files is left out. */
    bool has_unpacked;   /* The folder also holds a profile that is in no archive. */
} NpArchiveSurvey;

/* Archives and profiles are known by their names, and other archives are not read through. A
 * damaged one counts, since it may be a profile. */
NpArchiveSurvey np_survey_archives(const char *folder);

static inline void np_archive_survey_clear(NpArchiveSurvey *survey)
{
    g_ptr_array_unref(survey->archives);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NpArchiveSurvey, np_archive_survey_clear)
