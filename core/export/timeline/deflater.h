/* Writes runs of Perfetto's packets, compressed on a thread of its own: that is half of the work.
 */
#pragma once

#include "output/output.h"

/* The field of perfetto.protos.Trace that holds a packet. */
#define NP_TRACE_PACKET 1

typedef struct NpDeflater NpDeflater;

/* Takes over `output`. */
NpDeflater *np_deflater_new(NpOutput *output);

/* Takes over whole packets, and gives an empty string for the next. Waits if it is far behind. */
GString *np_deflater_add(NpDeflater *deflater, GString *packets);

/* Writes what is left, and closes the output. */
void np_deflater_close(NpDeflater *deflater);
