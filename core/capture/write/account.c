#include "capture/write/account.h"

#include "base/error.h"
#include "base/json.h"
#include "capture/write/files.h"

#define ACCOUNT_FILE "host/npuprof_account.json"

enum {
    FORMAT = 1,
    SIZE_LIMIT = 4 << 20,
    PROBLEMS_MAX = 4096
};

static const char *const endings[] = {
    [NP_ENDING_NONE] = "none",
    [NP_ENDING_CLEAN] = "clean",
    [NP_ENDING_RECOVERED] = "recovered",
    [NP_ENDING_POOL_LOST] = "pool-lost",
};

static const struct {
    const char *key;
    size_t offset;
} counts[] = {
    {"kept", offsetof(NpAccountStream, kept)},
    {"dropped", offsetof(NpAccountStream, dropped)},
    {"aged_out", offsetof(NpAccountStream, aged_out)},
};

static void clear_stream(void *stream)
{
    g_free(((NpAccountStream *)stream)->name);
}

NpAccount *np_account_new(void)
{
    NpAccount *account = g_new0(NpAccount, 1);
    account->streams = g_array_new(FALSE, TRUE, sizeof(NpAccountStream));
    g_array_set_clear_func(account->streams, clear_stream);
    account->problems = g_ptr_array_new_with_free_func(g_free);
    return account;
}

void np_account_free(NpAccount *account)
{
    g_array_unref(account->streams);
    g_ptr_array_unref(account->problems);
    g_free(account->snapshot.trigger);
    g_free(account->snapshot.reason);
    g_free(account->snapshot.peer_trigger);
    g_free(account);
}

void np_account_add_problem(NpAccount *account, const char *sentence)
{
    if (account->problems->len < PROBLEMS_MAX &&
        !g_ptr_array_find_with_equal_func(account->problems, sentence, g_str_equal, NULL))
        g_ptr_array_add(account->problems, g_strdup(sentence));
}

static json_object *member(const json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

static char *copy_text(const json_object *object, const char *key)
{
    return g_strdup(json_object_get_string(member(object, key, json_type_string)) ?: "");
}

static gboolean parse_stream(NpAccount *account, const json_object *object)
{
    json_object *name = member(object, "name", json_type_string);
    if (!name)
        return FALSE;
    NpAccountStream stream = {
        .name = g_strdup(json_object_get_string(name)),
        .record_size = json_object_get_uint64(member(object, "record_size", json_type_int)),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        G_STRUCT_MEMBER(uint64_t, &stream, counts[i].offset) =
            json_object_get_uint64(member(object, counts[i].key, json_type_int));
    g_array_append_val(account->streams, stream);
    return TRUE;
}

static gboolean parse(NpAccount *account, const json_object *root)
{
    const char *ending = json_object_get_string(member(root, "ending", json_type_string));
    json_object *streams = member(root, "streams", json_type_array);
    json_object *problems = member(root, "problems", json_type_array);
    if (json_object_get_int(member(root, "format", json_type_int)) != FORMAT || !ending ||
        !streams || !problems)
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_equal(ending, endings[i]))
            account->ending = i;
    json_object *snapshot = member(root, "snapshot", json_type_object);
    if (snapshot)
        account->snapshot = (NpSnapshotCause){
            copy_text(snapshot, "trigger"), copy_text(snapshot, "reason"),
            member(snapshot, "peer_trigger", json_type_string) ? copy_text(snapshot, "peer_trigger")
                                                               : NULL};
    for (size_t i = 0; i < json_object_array_length(streams); i++)
        if (!parse_stream(account, json_object_array_get_idx(streams, i)))
            return FALSE;
    for (size_t i = 0; i < json_object_array_length(problems); i++) {
        const char *sentence = json_object_get_string(json_object_array_get_idx(problems, i));
        if (sentence)
            np_account_add_problem(account, sentence);
    }
    return TRUE;
}

enum {
    UNRECORDED_NAMED_MAX = 1000
};

/* The children write the list themselves, since they may outlive the capture's process. */
static void add_unrecorded_children(NpAccount *account, const char *capture)
{
    g_autofree char *path = g_build_filename(capture, NP_UNRECORDED_FILE, NULL);
    g_autofree char *list = np_file_read_small(path, SIZE_LIMIT, NULL);
    g_auto(GStrv) lines = g_strsplit(list ? list : "", "\n", UNRECORDED_NAMED_MAX);
    for (char **line = lines; *line && **line; line++) {
        g_autofree char *sentence =
            g_strdup_printf(NP_UNRECORDED_SENTENCE, (int)g_ascii_strtoll(*line, NULL, 10));
        np_account_add_problem(account, sentence);
    }
}

NpAccount *np_account_read(const char *capture, GError **error)
{
    g_autofree char *path = g_build_filename(capture, ACCOUNT_FILE, NULL);
    g_autofree char *text = np_file_read_small(path, SIZE_LIMIT, error);
    if (!text)
        return NULL;
    g_autoptr(NpAccount) account = np_account_new();
    json_object *root = json_tokener_parse(text);
    gboolean sound = parse(account, root);
    json_object_put(root);
    if (sound) {
        add_unrecorded_children(account, capture);
        return g_steal_pointer(&account);
    }
    np_fail(error, NP_ERROR_INVALID, "%s is damaged, or from a later npuprof", path);
    return NULL;
}

static json_object *stream_to_json(const NpAccountStream *stream)
{
    json_object *object = json_object_new_object();
    json_object_object_add(object, "name", json_object_new_string(stream->name));
    json_object_object_add(object, "record_size", json_object_new_uint64(stream->record_size));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_object_add(
            object, counts[i].key,
            json_object_new_uint64(G_STRUCT_MEMBER(uint64_t, stream, counts[i].offset)));
    return object;
}

static json_object *cause_to_json(const NpSnapshotCause *cause)
{
    json_object *object = json_object_new_object();
    json_object_object_add(object, "trigger", json_object_new_string(cause->trigger));
    json_object_object_add(object, "reason", json_object_new_string(cause->reason));
    if (cause->peer_trigger)
        json_object_object_add(object, "peer_trigger", json_object_new_string(cause->peer_trigger));
    return object;
}

gboolean np_account_write(const NpAccount *account, const char *capture, GError **error)
{
    json_object *streams = json_object_new_array();
    for (guint i = 0; i < account->streams->len; i++) {
        const NpAccountStream *stream = &g_array_index(account->streams, NpAccountStream, i);
        if (stream->kept || stream->dropped || stream->aged_out)
            json_object_array_add(streams, stream_to_json(stream));
    }
    json_object *problems = json_object_new_array();
    for (guint i = 0; i < account->problems->len; i++)
        json_object_array_add(problems, json_object_new_string(account->problems->pdata[i]));

    json_object *root = json_object_new_object();
    json_object_object_add(root, "format", json_object_new_int(FORMAT));
    json_object_object_add(root, "ending", json_object_new_string(endings[account->ending]));
    if (account->snapshot.trigger)
        json_object_object_add(root, "snapshot", cause_to_json(&account->snapshot));
    json_object_object_add(root, "streams", streams);
    json_object_object_add(root, "problems", problems);
    g_autofree char *path = g_build_filename(capture, ACCOUNT_FILE, NULL);
    const int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_NOSLASHESCAPE;
    gboolean written = np_file_replace(path, json_object_to_json_string_ext(root, style), error);
    json_object_put(root);
    return written;
}
