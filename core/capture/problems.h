/* Problems in a capture's account that readers recognise. Stored captures hold these very words. */
#pragma once

/* The sentence is "device N: " and then this. */
#define NP_PROBLEM_DEVICE_LOST "it failed or was lost, so its last data is missing"
