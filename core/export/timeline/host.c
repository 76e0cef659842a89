/* The host's layers: calls, marks, and the remark on the capture. */
#include "export/timeline/layers.h"

#include "export/account.h"
#include "export/values.h"

static const char *call_prefix(uint32_t level)
{
    switch (level) {
    case NP_LEVEL_ACL:
        return "AscendCL@";
    case NP_LEVEL_MODEL:
        return "Model@";
    case NP_LEVEL_NODE:
        return "Node@";
    case NP_LEVEL_COMMUNICATION:
        return "Communication@";
    case NP_LEVEL_RUNTIME:
        return "Runtime@";
    default:
        return "Api@";
    }
}

static const NpTraceTrack *thread_track(NpCanvas *canvas, unsigned layer, const char *process,
                                        uint32_t thread)
{
    return np_canvas_track(canvas, np_canvas_process(canvas, layer, NP_HOST_FOLDER, process),
                           thread, "Thread %u", thread);
}

static void draw_call(NpCanvas *canvas, const NpTraceTrack *track, const NpCall *call,
                      uint32_t number)
{
    const NpProfile *profile = canvas->profile;
    const NpApi *api = &profile->apis[call->api];
    const char *name = np_name(profile, np_call_name(profile, call));
    const NpTraceArg args[] = {
        np_arg_integer("Thread Id", track->tid),
        np_arg_text("Mode", np_name(profile, api->mode)),
        np_arg_text("level", np_name(profile, api->level_name)),
        np_arg_text("id", api->level == NP_LEVEL_ACL ? name : "0"),
        np_arg_text("item_id", np_name(profile, call->item)),
        np_arg_integer("connection_id", number),
    };
    g_string_append(g_string_assign(canvas->text, call_prefix(api->level)), name);
    np_canvas_slice(canvas, track,
                    (NpTraceSlice){canvas->text->str, NULL, call->start_ns, call->end_ns,
                                   NP_ARGS(args),
                                   .flow = np_launch_flow(call->flow ? number : NP_NONE, FALSE)});
}

void np_draw_calls(NpCanvas *canvas)
{
    for (uint32_t t = 0; t < canvas->profile->thread_count; t++) {
        const NpThread *thread = &canvas->profile->threads[t];
        if (thread->call_count == 0)
            continue;
        const NpTraceTrack *track = thread_track(canvas, NP_LAYER_CALLS, "CANN", thread->id);
        for (uint32_t i = 0; i < thread->call_count; i++)
            draw_call(canvas, track, &thread->calls[i], thread->first_call + i);
    }
}

static NpTraceFlow mark_flow(const NpMark *mark, gboolean ends_here)
{
    uint64_t id = np_mark_connection_id(mark);
    return (NpTraceFlow){mark->extended ? "MsTx" : NULL, "MsTx_", id, id, ends_here};
}

static void draw_host_mark(NpCanvas *canvas, const NpMark *mark)
{
    const NpProfile *profile = canvas->profile;
    const char *program = profile->capture->program;
    NpEnumText room;
    const char *event = np_enum_text(NP_ENUM_MARK_EVENT, mark->event, &room);
    const NpTraceArg extended[] = {
        np_arg_text("event_type", event),
        np_arg_text("domain", np_name(profile, mark->domain)),
    };
    const NpTraceArg plain[] = {
        np_arg_text("Category", np_canvas_printf(canvas, "%u", mark->category)),
        np_arg_integer("Payload_type", mark->payload_type),
        np_arg_integer("Payload_value", (int64_t)mark->payload),
        np_arg_integer("Message_type", mark->message_type),
        np_arg_text("event_type", event),
    };
    np_canvas_slice(canvas,
                    thread_track(canvas, NP_LAYER_MARKS, program ? program : "", mark->thread),
                    (NpTraceSlice){np_name(profile, mark->message), NULL, mark->start_ns,
                                   mark->end_ns, mark->extended ? extended : plain,
                                   mark->extended ? G_N_ELEMENTS(extended) : G_N_ELEMENTS(plain),
                                   mark_flow(mark, FALSE)});
}

static void draw_device_mark(NpCanvas *canvas, const NpMark *mark)
{
    const NpTraceArg args[] = {
        np_arg_integer("Physic Stream Id", mark->stream),
        np_arg_integer("Task Id", mark->task),
    };
    np_canvas_slice(
        canvas, np_stream_track(canvas, np_hardware_process(canvas, mark->device), mark->stream),
        (NpTraceSlice){np_name(canvas->profile, mark->message), NULL, mark->device_start_ns,
                       MAX(mark->device_start_ns, mark->device_end_ns), NP_ARGS(args),
                       .flow = mark_flow(mark, TRUE)});
}

void np_draw_marks(NpCanvas *canvas)
{
    const GArray *marks = canvas->profile->marks;
    for (guint i = 0; i < marks->len; i++) {
        const NpMark *mark = &g_array_index(marks, NpMark, i);
        draw_host_mark(canvas, mark);
        if (mark->device_start_ns != NP_NO_TIME)
            draw_device_mark(canvas, mark);
    }
}

void np_draw_remark(NpCanvas *canvas)
{
    const NpProfile *profile = canvas->profile;
    const char *remark = np_capture_remark(profile->capture);
    if (!remark)
        return;
    g_autofree char *title = g_strdup_printf("This capture is %s", remark);
    g_autoptr(GString) findings = g_string_new(NULL);
    np_describe_findings(findings, profile->capture->completeness);
    const NpTraceArg args[] = {np_arg_text("findings", findings->str)};
    const NpTraceProcess *process =
        np_canvas_process(canvas, NP_LAYER_REMARK, NP_HOST_FOLDER, title);
    np_canvas_slice(canvas, np_canvas_track(canvas, process, 0, "Capture"),
                    (NpTraceSlice){title, NULL, profile->start_ns, profile->end_ns, NP_ARGS(args)});
}
