#include "tools/cli/options.h"

#include "core/model/model.h"
#include "tools/cli/console.h"

#include <errno.h>
#include <glib/gstdio.h>

const PtOption pt_column_options[] = {
    {"target", "A,B", .help = "Columns to forecast (default: every measured one)"},
    {"covariates", "A,B|none",
     .help = "Columns whose past informs the forecast (default: the rest)"},
    {"known", "A,B", .help = "Covariates that are known ahead"},
    {"counters", "A,B|none", .help = "Targets that never fall (default: those that only rise)"},
    {"id", "A,B|none", .help = "Columns that tell series apart"},
    {"time", "COLUMN|none", .help = "The time column"},
    {"date-order", "dmy|mdy|ymd", .help = "Of dates such as 01/02/03 (default: as the file shows)"},
    {"time-unit", "UNIT", .help = "Of times that are numbers: steps, spreadsheet, s, ms, us or ns"},
    {"decimal", "point|comma", .help = "The decimal mark (default: as the file shows)"},
    {"encoding", "NAME", .help = "Of the text, such as windows-1252 or UTF-16 (default: UTF-8)"},
    {0},
};

const PtOption pt_grid_options[] = {
    {"horizon", "LENGTH",
     .help = "Steps or a duration to forecast, such as 36 or 2d (default: a season)"},
    {"context", "LENGTH", .help = "Steps or a duration of history to use"},
    {"freq", "STEP|rows", .help = "The step, such as 15min or 1mo (default: inferred)"},
    {"timezone", "ZONE", .help = "Of times without an offset, and of days, such as Europe/Berlin"},
    {"aggregate", "mean|sum|last|max", .help = "What the rows of one step become (default: mean)"},
    {"gaps", "missing|zero|hold",
     .help = "What a step without a row is (default: missing; hold if times are irregular)"},
    {0},
};

const PtOption pt_model_options[] = {
    {"model", "NAME", .help = "A folder or a Hugging Face name (default: " PT_DEFAULT_MODEL ")"},
    {"context-module", "ELEMENT",
     .help = "The element that reads events and descriptions, such as poolcontext"},
    {"precision", "auto|f32|bf16|int8",
     .help = "Of the matrix products (default: the fastest that keeps the accuracy)"},
    {"device", "DEVICE", .help = "cpu, gpu, or a number or name from `pythia devices`"},
    {0},
};

const PtOption pt_run_options[] = {
    {"output", "FILE", "Write here instead of to standard output", 'o'},
    {"print-pipeline", .help = "Print the equivalent gst-launch-1.0 line instead of running"},
    {"quiet", NULL, "Show no notes or progress", 'q'},
    {0},
};

void pt_arguments_clear(PtArguments *arguments) {
  g_clear_pointer(&arguments->parameters, g_hash_table_unref);
  g_strfreev(arguments->operands);
}

char *pt_arguments_take(PtArguments *arguments, const char *name) {
  char *value = g_strdup(g_hash_table_lookup(arguments->parameters, name));
  g_hash_table_remove(arguments->parameters, name);
  return value;
}

gboolean pt_arguments_assign(PtArguments *arguments, int first, GError **error) {
  for (char **operand = arguments->operands + first; *operand; operand++) {
    g_auto(GStrv) pair = g_strsplit(*operand, "=", 2);
    if (!pair[0] || !pair[1])
      return pt_fail(error, PT_ERROR_SETTING, "\"%s\" is not of the form NAME=VALUE", *operand);
    pt_parameters_set(arguments->parameters, pair[0], pair[1]);
  }
  return TRUE;
}

gboolean pt_arguments_run(PtArguments *arguments, const char *description, GError **error) {
  g_autofree char *output = pt_arguments_take(arguments, "output");
  PtRunOptions options = {g_strcmp0(output, "-") == 0 ? NULL : output,
                          g_hash_table_remove(arguments->parameters, "print-pipeline")};
  pt_console_set_quiet(g_hash_table_remove(arguments->parameters, "quiet"));
  return pt_run_description(description, arguments->parameters, options, error);
}

gboolean pt_check_readable(const char *path, GError **error) {
  int failure = g_access(path, R_OK) != 0               ? errno
                : g_file_test(path, G_FILE_TEST_IS_DIR) ? EISDIR
                                                        : 0;
  return !failure ||
         pt_fail(error, PT_ERROR_INPUT, "cannot read %s: %s", path, g_strerror(failure));
}

typedef struct {
  const PtCommand *command;
  GHashTable *parameters;
} Parsing;

static void set_option(GHashTable *parameters, const PtOption *option, const char *value) {
  const char *earlier = option->repeats ? g_hash_table_lookup(parameters, option->name) : NULL;
  g_autofree char *joined = earlier ? g_strconcat(earlier, ";", value, NULL) : NULL;
  pt_parameters_set(parameters, option->name, joined ? joined : value);
}

static gboolean store(const char *spelling, const char *value, gpointer data,
                      G_GNUC_UNUSED GError **error) {
  const Parsing *parsing = data;
  for (const PtOption *const *list = parsing->command->options; *list; list++)
    for (const PtOption *option = *list; option->name; option++)
      if (spelling[1] == '-' ? g_str_equal(spelling + 2, option->name)
                             : spelling[1] == option->letter)
        set_option(parsing->parameters, option, value ? value : "true");
  return TRUE;
}

/* A command may give an option a meaning of its own, ahead of a shared list. */
GPtrArray *pt_command_options(const PtCommand *command) {
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  GPtrArray *options = g_ptr_array_new();
  for (const PtOption *const *list = command->options; *list; list++)
    for (const PtOption *option = *list; option->name; option++)
      if (g_hash_table_add(names, (gpointer)option->name))
        g_ptr_array_add(options, (gpointer)option);
  return options;
}

static void add_options(GOptionGroup *group, const PtCommand *command) {
  g_autoptr(GPtrArray) options = pt_command_options(command);
  for (guint i = 0; i < options->len; i++) {
    const PtOption *option = options->pdata[i];
    /* G_OPTION_FLAG_FILENAME takes values as they are, whatever the locale. */
    g_option_group_add_entries(
        group, (GOptionEntry[]){{option->name, option->letter,
                                 option->value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
                                 G_OPTION_ARG_CALLBACK, store, option->help, option->value},
                                {0}});
  }
}

gboolean pt_arguments_parse(PtArguments *arguments, const PtCommand *command, char **words,
                            GError **error) {
  g_autofree char *program = g_strconcat("pythia ", command->name, NULL);
  g_set_prgname(program);
  arguments->parameters = pt_parameters_new();
  Parsing parsing = {command, arguments->parameters};
  g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
  GOptionGroup *group = g_option_group_new("", "", "", &parsing, NULL);
  g_option_context_set_main_group(context, group);
  g_option_context_set_summary(context, command->summary);
  add_options(group, command);
  g_option_group_add_entries(
      group, (GOptionEntry[]){{G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
                               &arguments->operands, NULL, NULL},
                              {0}});

  g_auto(GStrv) copy = g_strdupv(words);
  g_autoptr(GError) failure = NULL;
  if (!g_option_context_parse_strv(context, &copy, &failure))
    return pt_fail(error, PT_ERROR_SETTING, "%s; see `%s --help`", failure->message, program);
  arguments->n_operands = arguments->operands ? (int)g_strv_length(arguments->operands) : 0;
  return (arguments->n_operands >= command->least_operands &&
          arguments->n_operands <= command->most_operands) ||
         pt_fail(error, PT_ERROR_SETTING, "usage: %s [OPTION...] %s", program, command->operands);
}
