/* One stream on its way through a chip's decoder. Only this file calls a decoder's functions. */
#pragma once

#include <npuprof/decoder.h>

/* Start it zeroed. It must not move while it is open. One thread at a time. */
typedef struct {
    const npuprof_decoder *decoder;
    npuprof_decoding options;
    void *state; /* NULL while it is closed. */
} NpDecoding;

/* `format` is one of the decoder's streams. False without memory. */
static inline bool np_decoding_open(NpDecoding *decoding, const npuprof_decoder *decoder,
                                    const npuprof_stream *format, npuprof_decoding options)
{
    *decoding = (NpDecoding){decoder, options};
    decoding->state = decoder->open(format, &decoding->options);
    return decoding->state != NULL;
}

static inline void np_decoding_feed(const NpDecoding *decoding, const void *bytes, size_t size)
{
    decoding->decoder->feed(decoding->state, bytes, size);
}

/* Tells the decoder that the bytes end here, and that any that follow do not continue them. */
static inline void np_decoding_finish(const NpDecoding *decoding)
{
    decoding->decoder->finish(decoding->state);
}

/* Does nothing if it is closed. */
static inline void np_decoding_close(NpDecoding *decoding)
{
    if (decoding->state)
        decoding->decoder->close(decoding->state);
    decoding->state = NULL;
}

/* Decodes a whole stream that is in memory. False without memory. */
static inline bool np_decode_bytes(const npuprof_decoder *decoder, const npuprof_stream *format,
                                   npuprof_decoding options, const void *bytes, size_t size)
{
    NpDecoding decoding;
    if (!np_decoding_open(&decoding, decoder, format, options))
        return false;
    np_decoding_feed(&decoding, bytes, size);
    np_decoding_finish(&decoding);
    np_decoding_close(&decoding);
    return true;
}
