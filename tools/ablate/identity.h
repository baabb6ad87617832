/* What decides the result of a pipeline, as a digest that names the result on disk. */
#pragma once

#include "tools/cli/runner.h"

/* The digest covers the filled-in description, the size and time of each file that a parameter
 * names, and `changes`, pairs of a key and a value, which may be NULL. If `parent` is not NULL, it
 * stands for the parameter `model`. Parameters that change no result are left out. */
char *pt_identify(const char *description, GHashTable *parameters, const char *parent,
                  char *const *changes, GError **error);
