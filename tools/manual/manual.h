/* The parts of the manual that are generated from the command's tables and from the plugins. Each
 * function appends what stands for "@GENERATED@" in the template of its name. */
#pragma once

#include "tools/cli/commands.h"

void pt_write_man(GString *text);
void pt_write_bash(GString *text);
void pt_write_zsh(GString *text);
void pt_write_fish(GString *text);

/* Describes the elements of the plugins that have been loaded. */
void pt_write_elements(GString *text);

/* Appends `words`, with a backslash before each of the `special` characters. */
static inline void pt_append_escaped(GString *text, const char *words, const char *special) {
  for (; *words; words++)
    g_string_append_printf(text, "%s%c", strchr(special, *words) ? "\\" : "", *words);
}
