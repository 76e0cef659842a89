#pragma once

/* Exports the soak job's capture. It must name the aging, and join what is left rightly. */
void check_aged_export(const char *capture);
