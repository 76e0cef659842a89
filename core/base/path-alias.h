/* A temporary folder that users know by another path: that of the archive which it came from. */
#pragma once

/* Registers an alias. Both paths are absolute. Call it only while the process has one thread. */
void np_path_alias_add(const char *folder, const char *alias);

/* A copy of a text with the aliases in place of their folders, or the reverse. */
char *np_paths_as_shown(const char *text);
char *np_paths_as_stored(const char *text);
