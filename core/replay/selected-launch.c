#include "replay/selected-launch.h"

#include "base/error.h"
#include "base/log.h"
#include "operator/folder.h"
#include "replay/image.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static NpLaunchFacts describe(const NpReplaySetup *setup, const NpLaunchToSelect *options,
                              GBytes *image)
{
    const npuprof_device *device = &setup->device.facts;
    return (NpLaunchFacts){
        .name = np_kernel_plain_name(options->name),
        .soc = g_strdup(device->soc),
        .blocks = options->blocks,
        .device = device->id,
        .pid = setup->request->mode == NP_REPLAY_APPLICATION ? NP_UNKNOWN : getpid(),
        .current_mhz = NP_UNKNOWN,
        .rated_mhz = device->cube_mhz ? (int64_t)device->cube_mhz : NP_UNKNOWN,
        .mc2 = options->mc2,
        .lccl = np_image_is_lccl(image),
        .simt = np_image_has_simt(image, options->name),
    };
}

static gboolean write_description(const NpSelectedLaunch *selected, const NpReplaySetup *setup,
                                  const NpKernelId *kernel, GBytes *image, GError **error)
{
    uint64_t address = np_kernel_address(kernel);
    g_autofree char *hexadecimal = g_strdup_printf("0x%" PRIx64, address);
    return np_launch_facts_write(&selected->facts, selected->dump, error) &&
           np_replay_record_write(selected->dump, setup->request, &setup->plan,
                                  &setup->device.facts, error) &&
           (!image || np_dump_write(selected->dump, NP_DUMP_BINARY, g_bytes_get_data(image, NULL),
                                    g_bytes_get_size(image), error)) &&
           (!address || np_dump_write(selected->dump, NP_DUMP_ADDRESS, hexadecimal,
                                      strlen(hexadecimal), error));
}

/* Counters of different launches must not end up in one row. */
static gboolean check_same_launch(const NpSelectedLaunch *selected, GError **error)
{
    g_auto(NpLaunchFacts) first = {0};
    return np_launch_facts_read(&first, selected->dump, error) &&
           (first.blocks == selected->facts.blocks ||
            np_fail(error, NP_ERROR_FAILED,
                    "it has %" PRId64 " blocks, but had %" PRId64 " in the program's first run",
                    selected->facts.blocks, first.blocks));
}

NpSelectedLaunch *np_selected_launch_new(const NpReplaySetup *setup,
                                         const NpLaunchToSelect *options, uint32_t *next,
                                         GError **error)
{
    const NpOpRequest *request = setup->request;
    g_autoptr(GBytes) image = np_kernel_image(options->kernel);
    g_autoptr(NpSelectedLaunch) selected = g_new0(NpSelectedLaunch, 1);
    selected->facts = describe(setup, options, image);
    selected->dump = np_op_folder_claim(request->folder, setup->device.facts.id, options->name,
                                        request->run, next, error);
    if (!selected->dump)
        return NULL;
    gboolean ready = request->run == 0
                         ? write_description(selected, setup, options->kernel, image, error)
                         : check_same_launch(selected, error);
    return ready ? g_steal_pointer(&selected) : NULL;
}

void np_selected_launch_free(NpSelectedLaunch *selected)
{
    if (!selected)
        return;
    np_launch_facts_clear(&selected->facts);
    g_free(selected->dump);
    g_free(selected);
}

void np_selected_launch_set_clock(NpSelectedLaunch *selected, uint32_t mhz)
{
    g_autoptr(GError) error = NULL;
    selected->facts.current_mhz = mhz;
    if (mhz && !np_launch_facts_write(&selected->facts, selected->dump, &error))
        np_log("%s", error->message);
}
