#include "capture/read/dictionary.h"

#include "base/text.h"
#include "capture/read/stream.h"

typedef struct {
    uint64_t key;
    NpName name;
} Entry;

typedef struct {
    NpStream *stream;
    NpNames *names;
    NpRowSet *table;
    bool has_level;
    bool in_long_line;
} Reader;

static uint64_t type_key(uint64_t level, uint64_t type)
{
    return level << 32 | (uint32_t)type;
}

/* Reads digits up to `separator`, and steps past that. Lines end with a newline. */
static bool parse_number(const char **text, char separator, uint64_t *number)
{
    const char *at = *text;
    for (*number = 0; g_ascii_isdigit(*at); at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *at - '0', number))
            return false;
    if (at == *text || *at != separator)
        return false;
    *text = at + 1;
    return true;
}

static bool add_entry(Reader *reader, const char *line, const char *end)
{
    uint64_t level = 0;
    uint64_t key;
    if ((reader->has_level && !parse_number(&line, '_', &level)) || !parse_number(&line, ':', &key))
        return false;
    if (reader->has_level)
        key = type_key(level, key);
    Entry *entry = np_row_set_get(reader->table, &key);
    entry->name = np_names_add_bytes(reader->names, line, (size_t)(end - line));
    return true;
}

static void read_line(Reader *reader, const char *line, const char *end, uint64_t offset)
{
    size_t mark = strlen(NP_BYTE_ORDER_MARK);
    if ((size_t)(end - line) >= mark && memcmp(line, NP_BYTE_ORDER_MARK, mark) == 0)
        line += mark;
    while (end > line && end[-1] == '\r')
        end--;
    /* Zeros lie where a write never arrived. What follows the last may be a whole entry. */
    const char *zero = memrchr(line, '\0', (size_t)(end - line));
    if (offset == 0 && end - line >= 2 && memcmp(line, "\xFF\xFE", 2) == 0) {
        np_stream_damage(reader->stream, offset, 1, "it was saved as UTF-16; copy it again");
    } else if (zero) {
        np_stream_damage(reader->stream, offset, 1, "a line is overwritten with zeros");
        reader->stream->counts->kept += add_entry(reader, zero + 1, end);
    } else if (add_entry(reader, line, end)) {
        reader->stream->counts->kept++;
    } else if (line < end) {
        np_stream_damage(reader->stream, offset, 1, "a line is no entry of the dictionary");
    }
}

/* Reads the whole lines in the window, and returns how many bytes they took. */
static size_t read_lines(Reader *reader, const NpWindow *window)
{
    const char *text = (const char *)window->bytes;
    size_t at = 0;
    for (const char *end; (end = memchr(text + at, '\n', window->size - at));) {
        if (!reader->in_long_line)
            read_line(reader, text + at, end, window->offset + at);
        reader->in_long_line = false;
        at = (size_t)(end - text) + 1;
    }
    if (at == window->size || (at > 0 && !window->run_ends))
        return at;
    if (!reader->in_long_line)
        np_stream_damage(reader->stream, window->offset + at, 1,
                         window->run_ends ? "the last line is cut short"
                                          : "a line is longer than 128 KiB");
    reader->in_long_line = !window->run_ends;
    return window->size;
}

static void read_entries(Reader reader)
{
    if (!reader.stream)
        return;
    g_auto(NpWindow) window = np_window_open(reader.stream);
    reader.stream->counts->kept = 0;
    for (size_t used = 0; np_window_advance(&window, used);)
        used = read_lines(&reader, &window);
}

NpDictionary np_dictionary_read(const NpFolder *host, NpNames *names)
{
    NpDictionary dictionary = {
        .names = names,
        .hashes = np_row_set(sizeof(Entry), sizeof(uint64_t)),
        .types = np_row_set(sizeof(Entry), sizeof(uint64_t)),
        .unknown = np_row_set(sizeof(Entry), sizeof(uint64_t)),
    };
    read_entries((Reader){np_folder_stream(host, NP_HASH_STREAM), names, &dictionary.hashes});
    read_entries((Reader){np_folder_stream(host, NP_TYPE_STREAM), names, &dictionary.types, true});
    return dictionary;
}

void np_dictionary_clear(NpDictionary *dictionary)
{
    np_row_set_clear(&dictionary->hashes);
    np_row_set_clear(&dictionary->types);
    np_row_set_clear(&dictionary->unknown);
}

static NpName look_up(NpDictionary *dictionary, uint64_t hash, bool required)
{
    if (hash == 0 || hash == UINT64_MAX)
        return NP_NO_NAME;
    Entry *entry = np_row_set_lookup(&dictionary->hashes, &hash);
    if (entry)
        return entry->name;
    entry = np_row_set_get(&dictionary->unknown, &hash);
    if (entry->name == NP_NO_NAME) {
        entry->name = np_names_add_number(dictionary->names, hash);
        dictionary->missing_names += required;
    }
    return entry->name;
}

NpName np_dictionary_name(NpDictionary *dictionary, uint64_t hash)
{
    return look_up(dictionary, hash, true);
}

NpName np_dictionary_label(NpDictionary *dictionary, uint64_t hash)
{
    return look_up(dictionary, hash, false);
}

NpName np_dictionary_peek(const NpDictionary *dictionary, uint64_t hash)
{
    if (hash == 0 || hash == UINT64_MAX)
        return NP_NO_NAME;
    const Entry *entry = np_row_set_lookup(&dictionary->hashes, &hash);
    return entry ? entry->name : np_names_add_number(dictionary->names, hash);
}

NpName np_dictionary_type(const NpDictionary *dictionary, uint32_t level, uint32_t type)
{
    const Entry *entry = np_row_set_lookup(&dictionary->types, &(uint64_t){type_key(level, type)});
    return entry ? entry->name : NP_NO_NAME;
}
