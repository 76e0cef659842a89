/* Tells apart machines, which may have one name, and the boots of one machine. */
#pragma once

#define NP_BOOT_ID_SIZE 37

/* The kernel's random id as text, which all its containers share. "" where it cannot be read. */
void np_read_boot_id(char id[NP_BOOT_ID_SIZE]);
