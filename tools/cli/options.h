/* Command-line options. Most become the pipeline parameter of the same name. */
#pragma once

#include "tools/cli/runner.h"

typedef struct {
  const char *name;
  const char *value; /* what --help calls its argument; NULL for a switch */
  const char *help;
  char letter;
  gboolean repeats; /* its values are joined by ";" */
} PtOption;

/* Lists that several commands share, each ending with an option that has no name. */
extern const PtOption pt_column_options[], pt_grid_options[], pt_model_options[], pt_run_options[];

typedef struct {
  GHashTable *parameters;
  GStrv operands;
  int n_operands;
} PtArguments;

void pt_arguments_clear(PtArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtArguments, pt_arguments_clear)

/* Removes a parameter that is for the command itself; NULL if it was not given. */
char *pt_arguments_take(PtArguments *arguments, const char *name);

/* Makes parameters of the operands NAME=VALUE from number `first` on. */
gboolean pt_arguments_assign(PtArguments *arguments, int first, GError **error);

/* Runs a description with the arguments' parameters, as pt_run_options ask. */
gboolean pt_arguments_run(PtArguments *arguments, const char *description, GError **error);

/* Fails unless `path` is a file that can be read. Loading a model first would waste the wait. */
gboolean pt_check_readable(const char *path, GError **error);

#define PT_MAX_OPTION_LISTS 10

typedef struct {
  const char *name, *operands, *summary;
  int least_operands, most_operands;
  const PtOption *options[PT_MAX_OPTION_LISTS];
  gboolean (*run)(PtArguments *arguments, GError **error);
  const char *const *suggestions; /* what shells offer for the first operand, ending in NULL */
} PtCommand;

/* Its PtOptions, each name once. */
GPtrArray *pt_command_options(const PtCommand *command);

/* `words` starts with the command's name. --help prints and exits. */
gboolean pt_arguments_parse(PtArguments *arguments, const PtCommand *command, char **words,
                            GError **error);
