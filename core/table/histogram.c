#include "table/histogram.h"

#include <string.h>

#include "base/sort.h"

/* A value's bucket is the start of its form as a double: sign, exponent, and 7 bits of fraction. */
enum {
    FRACTION_BITS = 52,
    EXPONENT_OF_ONE = 1023,
    BUCKET_BITS = 7,
    BUCKETS = 1 << BUCKET_BITS,
    POWERS = 64 + 4,
    DROPPED_BITS = FRACTION_BITS - BUCKET_BITS,
};

/* Far more than any job has, and small enough that sums of counts cannot overflow. */
#define MOST_PARSED (UINT64_C(1) << 48)

/* The buckets from one power of two to the next. */
typedef struct {
    uint64_t exponent; /* The exponent, together with the sign. */
    uint64_t counts[BUCKETS];
} Octave;

struct NpHistogram {
    uint64_t count;
    uint32_t octave_count; /* 0 while the values are exact. */
    uint32_t room;         /* How many exact values fit. */
    int64_t values[];      /* The exact values, or else Buckets. */
};

typedef struct {
    /* By sign and power of two, the place of the octave plus 1. A search would miss the cache. */
    uint8_t places[2][POWERS];
    /* Values are counted several at a time, so that their misses of the cache overlap. */
    uint32_t pending_count;
    int64_t pending[16];
    Octave octaves[]; /* The octaves that have values, in no order. */
} Buckets;

typedef struct {
    int64_t value;
    uint64_t count;
} Entry;

static Octave *octaves_of(const NpHistogram *histogram)
{
    return ((Buckets *)histogram->values)->octaves;
}

static uint64_t bits_of(int64_t value)
{
    uint64_t bits;
    memcpy(&bits, &(double){(double)value}, sizeof bits);
    return bits;
}

static inline void count_in_bucket(NpHistogram **histogram, int64_t value, uint64_t count)
{
    uint64_t bits = bits_of(value);
    NpHistogram *self = *histogram;
    size_t power = value ? (bits << 1 >> (FRACTION_BITS + 1)) - EXPONENT_OF_ONE + 1 : 0;
    uint32_t place = ((Buckets *)self->values)->places[value < 0][power];
    if (G_UNLIKELY(place == 0)) {
        place = ++self->octave_count;
        self = *histogram =
            g_realloc(self, sizeof *self + sizeof(Buckets) + place * sizeof(Octave));
        ((Buckets *)self->values)->places[value < 0][power] = (uint8_t)place;
        octaves_of(self)[place - 1] = (Octave){.exponent = bits >> FRACTION_BITS};
    }
    octaves_of(self)[place - 1].counts[bits >> DROPPED_BITS & (BUCKETS - 1)] += count;
    self->count += count;
}

/* Buckets below 256 hold one whole number each, which the cast leaves exact. */
static int64_t middle_of_bucket(uint64_t exponent, uint64_t bucket)
{
    uint64_t bits = exponent << FRACTION_BITS | (2 * bucket + 1) << (DROPPED_BITS - 1);
    double middle;
    memcpy(&middle, &bits, sizeof middle);
    if (middle >= (double)INT64_MAX)
        return INT64_MAX;
    return middle <= (double)INT64_MIN ? INT64_MIN : (int64_t)middle;
}

static void count_pending(NpHistogram **histogram)
{
    Buckets *buckets = (Buckets *)(*histogram)->values;
    int64_t values[G_N_ELEMENTS(buckets->pending)];
    memcpy(values, buckets->pending, sizeof values);
    buckets->pending_count = 0;
    (*histogram)->count -= G_N_ELEMENTS(values);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        count_in_bucket(histogram, values[i], 1);
}

static void add_many(NpHistogram **histogram, int64_t value, uint64_t count)
{
    NpHistogram *self = *histogram;
    if (self && self->octave_count) {
        count_in_bucket(histogram, value, count);
        return;
    }
    uint64_t held = np_histogram_count(self);
    if (held + count > NP_HISTOGRAM_EXACT) {
        *histogram = g_malloc0(sizeof(NpHistogram) + sizeof(Buckets));
        for (uint64_t i = 0; self && i < held; i++)
            count_in_bucket(histogram, self->values[i], 1);
        count_in_bucket(histogram, value, count);
        g_free(self);
        return;
    }
    if (!self || held + count > self->room) {
        uint32_t room = MIN(MAX(held + count, 2 * held), NP_HISTOGRAM_EXACT);
        self = *histogram = g_realloc(self, sizeof *self + room * sizeof(int64_t));
        *self = (NpHistogram){.count = held, .room = room};
    }
    while (count-- > 0)
        self->values[self->count++] = value;
}

void np_histogram_add(NpHistogram **histogram, int64_t value)
{
    NpHistogram *self = *histogram;
    if (!self || !self->octave_count) {
        add_many(histogram, value, 1);
        return;
    }
    Buckets *buckets = (Buckets *)self->values;
    buckets->pending[buckets->pending_count++] = value;
    self->count++;
    if (buckets->pending_count == G_N_ELEMENTS(buckets->pending))
        count_pending(histogram);
}

static void list_octave(GArray *entries, const Octave *octave)
{
    Entry filled[BUCKETS];
    guint count = 0;
    for (uint64_t bucket = 0; bucket < BUCKETS; bucket++) {
        filled[count] = (Entry){middle_of_bucket(octave->exponent, bucket), octave->counts[bucket]};
        count += octave->counts[bucket] > 0;
    }
    g_array_append_vals(entries, filled, count);
}

/* Each exact value or filled bucket, the smallest first. The caller frees the list. */
static GArray *list_entries(const NpHistogram *histogram)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (uint64_t i = 0; histogram && !histogram->octave_count && i < histogram->count; i++)
        g_array_append_vals(entries, &(Entry){histogram->values[i], 1}, 1);
    const Buckets *buckets =
        histogram && histogram->octave_count ? (const Buckets *)histogram->values : NULL;
    /* Values are seldom negative, so this leaves the sort little to do. */
    for (size_t i = 0; buckets && i < sizeof buckets->places; i++) {
        uint8_t place = buckets->places[i / POWERS][i % POWERS];
        if (place)
            list_octave(entries, &buckets->octaves[place - 1]);
    }
    for (uint32_t i = 0; buckets && i < buckets->pending_count; i++) {
        uint64_t bits = bits_of(buckets->pending[i]);
        Entry entry = {
            middle_of_bucket(bits >> FRACTION_BITS, bits >> DROPPED_BITS & (BUCKETS - 1)), 1};
        g_array_append_val(entries, entry);
    }
    np_sort_array(entries, np_is_earlier);
    return entries;
}

void np_histogram_merge(NpHistogram **histogram, const NpHistogram *more)
{
    if (more && !more->octave_count) {
        for (uint64_t i = 0; i < more->count; i++)
            add_many(histogram, more->values[i], 1);
        return;
    }
    g_autoptr(GArray) entries = list_entries(more);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        add_many(histogram, entry->value, entry->count);
    }
}

void np_histogram_free(NpHistogram *histogram)
{
    g_free(histogram);
}

uint64_t np_histogram_count(const NpHistogram *histogram)
{
    return histogram ? histogram->count : 0;
}

int64_t np_histogram_at(const NpHistogram *histogram, uint64_t rank)
{
    g_autoptr(GArray) entries = list_entries(histogram);
    const Entry *entry = (Entry *)entries->data;
    for (; rank >= entry->count; entry++)
        rank -= entry->count;
    return entry->value;
}

/* A digest has many thousands of these, for which printf is too slow. */
static void append_number(GString *text, char before, uint64_t number)
{
    char room[sizeof " 18446744073709551615"], *end = room + sizeof room, *at = end;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    *--at = before;
    g_string_append_len(text, at, end - at);
}

char *np_histogram_print(const NpHistogram *histogram)
{
    g_autoptr(GArray) sorted = list_entries(histogram);
    const Entry *entries = (Entry *)sorted->data;
    GString *text = g_string_new(NULL);
    for (guint first = 0, end; first < sorted->len; first = end) {
        uint64_t count = 0;
        for (end = first; end < sorted->len && entries[end].value == entries[first].value; end++)
            count += entries[end].count;
        if (first == 0)
            g_string_append_printf(text, "%" G_GINT64_FORMAT, entries[0].value);
        else
            append_number(text, ' ', (uint64_t)entries[first].value - entries[first - 1].value);
        if (count > 1)
            append_number(text, '*', count);
    }
    return g_string_free(text, FALSE);
}

NpHistogram *np_histogram_parse(const char *text)
{
    g_autoptr(NpHistogram) histogram = NULL;
    for (uint64_t value = 0; *text;) {
        char *end = NULL;
        /* g_ascii_strtoull negates what follows a minus sign. */
        value += g_ascii_strtoull(text, &end, 10);
        if (end == text)
            return NULL;
        uint64_t count = *end == '*' ? g_ascii_strtoull(end + 1, &end, 10) : 1;
        if (count == 0 || count > MOST_PARSED - np_histogram_count(histogram))
            return NULL;
        add_many(&histogram, (int64_t)value, count);
        text = end;
    }
    return g_steal_pointer(&histogram);
}
