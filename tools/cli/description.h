/* Pipeline descriptions: gst-launch syntax with comments and parameters.
 *
 *   # text            a comment, to the end of the line
 *   ${name}           a parameter that must be given
 *   ${name=default}   one that need not be; a word is dropped if a parameter in it ends up empty
 *   ${name?}          keeps the rest of its line only if `name` is given; ${!name?} only if not
 *   @name             alone on a line, stands for the built-in pipelines/NAME.pipeline
 *
 * Words are split and quoted as in a shell before parameters are filled in, and the value of a
 * property is then escaped so that it stays one value. */
#pragma once

#include "core/common.h"

/* A table from parameter names to values that owns both. */
GHashTable *pt_parameters_new(void);
void pt_parameters_set(GHashTable *parameters, const char *name, const char *value);

/* The text of the file `name` or, if there is none, of the built-in pipelines/NAME.pipeline. */
char *pt_description_load(const char *name, GError **error);
char *pt_description_built_in(const char *name);

/* The names of the parameters that it mentions, as often as it does. */
GStrv pt_description_parameters(const char *outline);

/* The arguments for gst-launch-1.0. A parameter that it does not mention is an error. */
GStrv pt_description_expand(const char *outline, GHashTable *parameters, GError **error);

/* The argument NAME=VALUE, escaped as a parameter's value is. */
char *pt_property_word(const char *name, const char *value);

/* The words, quoted for a shell where they need it. */
char *pt_shell_join(char *const *words);
