/*
 * Writes and reads the frames of a dump's instruction files.
 *
 * Frames: csrc/runtime/inject_helpers/ProfTask.cpp in Ascend/msopcom.
 * Samples and steps: data_parse/hotspot_function_generator.cpp and data_visualize/biu_timeline.cpp,
 * under csrc/op_profiling/profiling/device/ in Ascend/msopprof.
 */
#include "instructions.h"

#include <npuprof/bytes.h>

/* The vendor's parser steps by this size, so a frame's unused rest stays in the file, as a hole. */
enum {
    HEADER_SIZE = 8,
    PAYLOAD_SIZE = 2 * 1024 * 1024,
    FRAME_SIZE = HEADER_SIZE + PAYLOAD_SIZE,
    LANES_IN_GROUP = 3,
};

/* Each lane fills its frame before it begins another, however short the reads are. */
typedef struct {
    uint64_t frames;
    struct {
        uint64_t frame;
        uint32_t length; /* 0: it has no frame with room. */
    } lanes[SOC_950_LANES];
} Writer;

static const char *append(npuprof_dump *dump, uint32_t lane, const void *bytes, uint32_t size)
{
    Writer *writer = dump->state;
    if (writer->lanes[lane].length == 0)
        writer->lanes[lane].frame = writer->frames++;
    uint64_t frames_in_file = dump->file_limit < FRAME_SIZE ? 1 : dump->file_limit / FRAME_SIZE;
    uint32_t part = (uint32_t)(writer->lanes[lane].frame / frames_in_file);
    uint64_t start = writer->lanes[lane].frame % frames_in_file * FRAME_SIZE;
    uint32_t before = writer->lanes[lane].length;

    uint8_t header[HEADER_SIZE];
    npuprof_put_u16(header, 0, (uint16_t)(lane / LANES_IN_GROUP));
    npuprof_put_u16(header, 2, (uint16_t)(lane % LANES_IN_GROUP));
    npuprof_put_u32(header, 4, before + size);
    writer->lanes[lane].length = (before + size) % PAYLOAD_SIZE;
    /* The header comes last, so that it never claims bytes that are not there. */
    const char *failure =
        dump->write(dump, part, start + HEADER_SIZE + before, bytes, size, start + FRAME_SIZE);
    return failure ? failure : dump->write(dump, part, start, header, sizeof header, 0);
}

const char *soc_950_write_frames(npuprof_task *task, uint32_t channel, const void *bytes,
                                 size_t size, npuprof_dump *dump)
{
    (void)task;
    const Writer *writer = dump->state;
    uint32_t lane = channel - SOC_950_FIRST_LANE_CHANNEL;
    const char *failure = lane < SOC_950_LANES ? NULL : "it is no instruction channel";
    for (size_t done = 0, piece; !failure && done < size; done += piece) {
        size_t room = PAYLOAD_SIZE - writer->lanes[lane].length;
        piece = size - done < room ? size - done : room;
        failure = append(dump, lane, (const char *)bytes + done, (uint32_t)piece);
    }
    return failure;
}

static bool read_header(const void *header, uint32_t *lane, uint32_t *length)
{
    uint32_t kind = npuprof_u16(header, 2);
    *lane = npuprof_u16(header, 0) * LANES_IN_GROUP + kind;
    *length = npuprof_u32(header, 4);
    return kind < LANES_IN_GROUP && *lane < SOC_950_LANES;
}

#define GROUP(number) "group" #number ".aic", "group" #number ".aiv0", "group" #number ".aiv1"

static const char *const lanes[] = {GROUP(0), GROUP(1), GROUP(2), GROUP(3),
                                    GROUP(4), GROUP(5), NULL};

static const char *const pipes[] = {"SCALAR", "VECTOR", "CUBE", "MTE1",
                                    "MTE2",   "MTE3",   "FIXP", NULL};

static const char *const stalls[] = {
    "IBuf_Empty",
    "Nop_Cycles",
    "Scoreboard_Not_Ready",
    "Register_bank_conflict",
    "Resource_conflict",
    "Warp_Level_Sync",
    "Divergence_Stack_Spill",
    "Others",
    "Active",
    NULL,
};

static const uint32_t closing_marks[] = {0xd88, 0xd99, 0xdaa, 0xdbb, 0xdcc, 0xddd, 0xdee, 0xdff, 0};

/* Three bytes of address, from bit 3, and a byte for each kind of stall. */
static void read_sample(const void *item, npuprof_pc_sample *sample)
{
    sample->address = (uint64_t)(npuprof_u32(item, 0) & 0xffffff) << 3;
    for (size_t stall = 0; stalls[stall]; stall++)
        sample->counts[stall] = npuprof_u8(item, 3 + stall);
}

static void read_step(const void *item, npuprof_step *step)
{
    enum {
        CODE_LAST_PIPE = 5, /* A code up to this one is a mark, and names the mark's pipe. */
        CODE_FIXPIPE = 10,
        CODE_BUSY = 15,
        PIPE_FIXPIPE = 6,
        IS_REGION = 1 << 10,
        ENDS_REGION = 1 << 11,
    };
    uint32_t code = npuprof_u16(item, 2) >> 12;
    step->cycles = npuprof_u16(item, 0);
    step->value = npuprof_u16(item, 2) & 0xfff;
    if (code == CODE_BUSY)
        step->kind = NPUPROF_STEP_BUSY;
    if (code > CODE_LAST_PIPE && code != CODE_FIXPIPE)
        return;
    step->pipe = code == CODE_FIXPIPE ? PIPE_FIXPIPE : code;
    step->region = step->value % IS_REGION;
    if (!(step->value & IS_REGION))
        step->kind = NPUPROF_STEP_MARK;
    else
        step->kind =
            step->value & ENDS_REGION ? NPUPROF_STEP_REGION_END : NPUPROF_STEP_REGION_START;
}

const npuprof_instr_format soc_950_instructions = {
    .size = sizeof soc_950_instructions,
    .writer_state_size = sizeof(Writer),
    .frame_size = FRAME_SIZE,
    .header_size = HEADER_SIZE,
    .sample_size = 16,
    .step_size = 4,
    .lanes = lanes,
    .pipes = pipes,
    .stalls = stalls,
    .address_mask = 0x7ffffff,
    .closing_marks = closing_marks,
    .read_header = read_header,
    .read_sample = read_sample,
    .read_step = read_step,
};
