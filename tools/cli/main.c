#include "tools/cli/commands.h"
#include "tools/cli/console.h"

#include <locale.h>
#include <stdio.h>

#define EXIT_USAGE 2

static const PtCommand *const commands[] = {
    &pt_forecast_command, &pt_backtest_command, &pt_stream_command, &pt_impute_command,
    &pt_embed_command,    &pt_train_command,    &pt_eval_command,   &pt_ablate_command,
    &pt_run_command,      &pt_devices_command,  &pt_models_command, &pt_bench_command,
};

static void print_usage(FILE *to) {
  (void)fputs("Usage: pythia COMMAND [OPTION...]\n\n", to);
  for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
    (void)fprintf(to, "  %-9s %.*s\n", commands[i]->name, (int)strcspn(commands[i]->summary, "\n"),
                  commands[i]->summary);
  (void)fputs("\n`pythia COMMAND --help` lists a command's options.\n", to);
}

static gboolean run(char **words, GError **error) {
  if (g_str_equal(words[0], "--version"))
    return puts("pythia " PT_VERSION) >= 0;
  if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[0])) {
    print_usage(stdout);
    return TRUE;
  }
  for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_auto(PtArguments) arguments = {0};
    if (g_str_equal(words[0], commands[i]->name))
      return pt_arguments_parse(&arguments, commands[i], words, error) &&
             commands[i]->run(&arguments, error);
  }
  return pt_fail(error, PT_ERROR_SETTING, "there is no command \"%s\"; see `pythia --help`",
                 words[0]);
}

int main(int argc, char **argv) {
  (void)setlocale(LC_CTYPE, "");
  if (argc < 2) {
    print_usage(stderr);
    return EXIT_USAGE;
  }
  g_autoptr(GError) error = NULL;
  if (run(argv + 1, &error))
    return EXIT_SUCCESS;
  pt_console_say("%s", error ? error->message : "cannot write to standard output");
  return g_error_matches(error, PT_ERROR, PT_ERROR_SETTING) ? EXIT_USAGE : EXIT_FAILURE;
}
