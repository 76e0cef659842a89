#include "report/meetings.h"

#include <math.h>

#include "report/statistics.h"
#include "table/row-set.h"

typedef struct {
    uint64_t key;
    GArray *waits_ns; /* Of those who attended. */
    double usual_wait_ns, least_wait_ns;
    bool placed;                   /* A member with a known shift attended. */
    double end_ns, uncertainty_ns; /* On the reference's clock. */
} Meeting;

typedef struct {
    uint32_t meeting;
    double end_ns, duration_ns, wait_ns;
} Attendance;

typedef struct {
    GArray *attendances;
    double one_in;
} Member;

struct NpMeetings {
    NpRowSet meetings;
    GArray *members;
};

NpMeetings *np_meetings_new(void)
{
    NpMeetings *self = g_new(NpMeetings, 1);
    *self = (NpMeetings){np_row_set(sizeof(Meeting), sizeof(uint64_t)),
                         g_array_new(FALSE, FALSE, sizeof(Member))};
    return self;
}

void np_meetings_free(NpMeetings *self)
{
    for (guint i = 0; i < self->meetings.rows->len; i++)
        g_array_unref(((Meeting *)np_row_set_row(&self->meetings, i))->waits_ns);
    for (guint i = 0; i < self->members->len; i++)
        g_array_unref(g_array_index(self->members, Member, i).attendances);
    np_row_set_clear(&self->meetings);
    g_array_unref(self->members);
    g_free(self);
}

void np_meetings_add(NpMeetings *self, json_object *sample)
{
    Member member = {g_array_new(FALSE, FALSE, sizeof(Attendance)),
                     fmax(np_json_number(sample, "one_in"), 1)};
    json_object *keys = np_json_get(sample, "keys"), *ends = np_json_get(sample, "ends_ns");
    json_object *durations = np_json_get(sample, "durations_ns"),
                *waits = np_json_get(sample, "waits_ns");
    for (size_t i = 0; i < np_json_length(keys); i++) {
        Attendance attendance = {0, np_json_as_number(np_json_at(ends, i)),
                                 np_json_as_number(np_json_at(durations, i)),
                                 np_json_as_number(np_json_at(waits, i))};
        if (isnan(attendance.end_ns + attendance.duration_ns + attendance.wait_ns))
            continue;
        attendance.meeting = np_row_set_add(
            &self->meetings, &(uint64_t){json_object_get_uint64(np_json_at(keys, i))});
        Meeting *meeting = np_row_set_row(&self->meetings, attendance.meeting);
        if (!meeting->waits_ns)
            meeting->waits_ns = np_doubles_new();
        np_doubles_add(meeting->waits_ns, attendance.wait_ns);
        g_array_append_val(member.attendances, attendance);
    }
    g_array_append_val(self->members, member);
}

/* The usual wait is the upper median: of two ranks, that of the one that was kept waiting. */
static void summarize_waits(Meeting *meeting)
{
    double *waits = (double *)meeting->waits_ns->data;
    guint count = meeting->waits_ns->len;
    meeting->least_wait_ns = INFINITY;
    for (guint i = 0; i < count; i++)
        meeting->least_wait_ns = MIN(meeting->least_wait_ns, waits[i]);
    meeting->usual_wait_ns = np_percentile(waits, count, 51);
}

/* Waits are durations on one device each, so no clock has to agree with another. */
static void measure_delay(const NpMeetings *self, const Member *member, NpStanding *standing)
{
    for (guint i = 0; i < member->attendances->len; i++) {
        const Attendance *attendance = &g_array_index(member->attendances, Attendance, i);
        const Meeting *meeting = np_row_set_row(&self->meetings, attendance->meeting);
        double delay_ns = MAX(meeting->usual_wait_ns - attendance->wait_ns, 0);
        standing->shared += meeting->waits_ns->len > 1;
        standing->last += delay_ns > 0 && attendance->wait_ns == meeting->least_wait_ns;
        standing->delay_ns += delay_ns * member->one_in;
    }
    if (standing->shared == 0)
        standing->delay_ns = NAN;
}

static void place_meetings(const NpMeetings *self, const Member *member, const NpStanding *standing)
{
    for (guint i = 0; i < member->attendances->len; i++) {
        const Attendance *attendance = &g_array_index(member->attendances, Attendance, i);
        Meeting *meeting = np_row_set_row(&self->meetings, attendance->meeting);
        if (meeting->placed)
            continue;
        meeting->placed = true;
        meeting->end_ns = attendance->end_ns + standing->shift_ns;
        meeting->uncertainty_ns = standing->uncertainty_ns;
    }
}

/*
 * A collective ends on all its ranks at once, to within the time that its data takes. The scatter
 * of the ends about the shift holds the clocks' drift, too.
 */
static bool find_shift(const NpMeetings *self, const Member *member, NpStanding *standing)
{
    g_autoptr(GArray) shifts = np_doubles_new();
    g_autoptr(GArray) transfers = np_doubles_new();
    double inherited_ns = 0;
    for (guint i = 0; i < member->attendances->len; i++) {
        const Attendance *attendance = &g_array_index(member->attendances, Attendance, i);
        const Meeting *meeting = np_row_set_row(&self->meetings, attendance->meeting);
        if (!meeting->placed)
            continue;
        np_doubles_add(shifts, meeting->end_ns - attendance->end_ns);
        np_doubles_add(transfers, MAX(attendance->duration_ns - attendance->wait_ns, 0));
        inherited_ns = MAX(inherited_ns, meeting->uncertainty_ns);
    }
    if (shifts->len == 0)
        return false;
    standing->shift_ns = round(np_median_of(shifts));
    double *scatter = (double *)shifts->data;
    for (guint i = 0; i < shifts->len; i++)
        scatter[i] = fabs(scatter[i] - standing->shift_ns);
    standing->uncertainty_ns =
        inherited_ns + np_median_of(transfers) + np_percentile(scatter, shifts->len, 95);
    return true;
}

/* A member that never meets the reference is aligned through those that do. */
static void align_clocks(const NpMeetings *self, NpStanding *standings, size_t reference)
{
    const Member *members = (const Member *)self->members->data;
    standings[reference].shift_ns = standings[reference].uncertainty_ns = 0;
    place_meetings(self, &members[reference], &standings[reference]);
    for (bool progress = true; progress;) {
        progress = false;
        for (guint i = 0; i < self->members->len; i++) {
            if (isnan(standings[i].shift_ns) && find_shift(self, &members[i], &standings[i])) {
                place_meetings(self, &members[i], &standings[i]);
                progress = true;
            }
        }
    }
}

NpStanding *np_meetings_compare(NpMeetings *self, size_t reference)
{
    for (guint i = 0; i < self->meetings.rows->len; i++)
        summarize_waits(np_row_set_row(&self->meetings, i));
    NpStanding *standings = g_new(NpStanding, self->members->len);
    for (guint i = 0; i < self->members->len; i++) {
        standings[i] = (NpStanding){.shift_ns = NAN, .uncertainty_ns = NAN};
        measure_delay(self, &g_array_index(self->members, Member, i), &standings[i]);
    }
    align_clocks(self, standings, reference);
    return standings;
}
