#include "tools/cli/commands.h"
#include "tools/cli/console.h"

#include <locale.h>
#include <stdio.h>

#define EXIT_USAGE 2

static void print_usage(FILE *to) {
  (void)fputs("Usage: pythia COMMAND [OPTION...]\n\n", to);
  for (const PtCommand *const *command = pt_commands; *command; command++)
    (void)fprintf(to, "  %-9s %.*s\n", (*command)->name, (int)strcspn((*command)->summary, "\n"),
                  (*command)->summary);
  (void)fputs("\n`pythia COMMAND --help` lists a command's options.\n", to);
}

static gboolean run(char **words, GError **error) {
  if (g_str_equal(words[0], "--version"))
    return puts("pythia " PT_VERSION) >= 0;
  if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[0])) {
    print_usage(stdout);
    return TRUE;
  }
  for (const PtCommand *const *command = pt_commands; *command; command++) {
    g_auto(PtArguments) arguments = {0};
    if (g_str_equal(words[0], (*command)->name))
      return pt_arguments_parse(&arguments, *command, words, error) &&
             (*command)->run(&arguments, error);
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
