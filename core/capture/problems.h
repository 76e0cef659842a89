/* Problems in a capture's account that readers recognise. Stored captures hold these very words. */
#pragma once

/* It follows "device N: ". */
#define NP_PROBLEM_DEVICE_LOST "it failed or was lost, so its last data is missing"
