#include "recorder/follower.h"

#include "capture/write/files.h"

#include <fcntl.h>
#include <unistd.h>

static char *slice_path(const NpFollower *follower, const NpRing *ring, uint32_t slice)
{
    return np_slice_path(ring->capture, ring->state->writer_state.streams[follower->stream].name,
                         slice);
}

/* After weeks, millions of slices lie before the first that is left. */
static uint32_t first_slice_left(const NpFollower *follower, const NpRing *ring, uint32_t newest)
{
    for (; newest > follower->slice; newest--) {
        g_autofree char *path = slice_path(follower, ring, newest - 1);
        if (access(path, F_OK) != 0)
            break;
    }
    return newest;
}

/* False if the slice is gone. */
static bool read_up_to(NpFollower *follower, const char *path, uint64_t end, NpFollowerReader *read,
                       void *data)
{
    if (end <= follower->offset)
        return true;
    size_t size = end - follower->offset;
    g_autofree uint8_t *bytes = g_malloc(size);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_whole = fd >= 0 && pread(fd, bytes, size, (off_t)follower->offset) == (ssize_t)size;
    if (fd >= 0)
        close(fd);
    if (is_whole)
        read(data, bytes, size);
    follower->offset = end;
    return is_whole;
}

void np_follower_read(NpFollower *follower, const NpRing *ring, const NpCheckpoint *checkpoint,
                      NpFollowerReader *read, void *data)
{
    const NpStreamPosition *newest = &checkpoint->streams[follower->stream];
    uint32_t first = first_slice_left(follower, ring, newest->slice);
    if (first > follower->slice) {
        *follower = (NpFollower){follower->stream, first};
        read(data, NULL, 0);
    }
    for (;; *follower = (NpFollower){follower->stream, follower->slice + 1}) {
        g_autofree char *path = slice_path(follower, ring, follower->slice);
        NpSliceEnd end = {newest->size};
        bool is_open = follower->slice >= newest->slice;
        if (!(is_open || np_file_read_slice_end(path, &end)) ||
            !read_up_to(follower, path, end.size, read, data) || end.channel_stopped)
            read(data, NULL, 0);
        if (is_open)
            return;
    }
}
