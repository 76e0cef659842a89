/* What the tests of plugins share. */
#pragma once

#include "plugin/registry.h"
#include "support/support.h"

/* An installed plugin, loaded. */
NpPlugin *chip_plugin(const char *name);

/* The shipped chips' plugins; NULL ends the list. */
extern const char *const chip_names[];

/* Puts a fixture into `folder`, with a manifest that serves the SoC "Fixture" and chip id 99. */
void place_fixture(const char *folder, const char *defect);

/* A new folder with the example chip soc-x1, whose library has the faults of broken-chip.c. */
char *place_example_chip(void);
