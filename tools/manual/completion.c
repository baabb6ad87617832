/* An option's value is completed by what --help calls it: the lower-case words of "A,B|none" are
 * offered as they are, FILE stands for files, and DIR or a model for folders. */
#include "tools/manual/manual.h"

typedef struct {
  char *words; /* separated by spaces */
  gboolean files, folders;
} Offer;

static void offer_clear(Offer *offer) {
  g_free(offer->words);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Offer, offer_clear)

static Offer offer_for(const PtOption *option) {
  g_auto(GStrv) forms = g_strsplit(option->value ? option->value : "", "|", -1);
  GString *words = g_string_new(NULL);
  for (char **form = forms; *form; form++)
    if (g_ascii_islower(**form))
      g_string_append_printf(words, "%s%s", words->len ? " " : "", *form);
  return (Offer){
      .words = g_string_free(words, FALSE),
      .files = g_strv_contains((const char **)forms, "FILE"),
      .folders = g_strv_contains((const char **)forms, "DIR") ||
                 g_strv_contains((const char *[]){"model", "backbone", NULL}, option->name),
  };
}

static char *first_line(const PtCommand *command) {
  return g_strndup(command->summary, strcspn(command->summary, "\n"));
}

static char *suggestions(const PtCommand *command) {
  return command->suggestions ? g_strjoinv(" ", (char **)command->suggestions) : g_strdup("");
}

static void write_bash_command(GString *text, const PtCommand *command) {
  g_autoptr(GPtrArray) options = pt_command_options(command);
  g_autofree char *operands = suggestions(command);
  g_string_append_printf(text, "    %s)\n      operands='%s'\n      options=(\n", command->name,
                         operands);
  for (guint i = 0; i < options->len; i++) {
    const PtOption *option = options->pdata[i];
    g_auto(Offer) offer = offer_for(option);
    const char *kind = !option->value  ? "switch"
                       : offer.files   ? "files"
                       : offer.folders ? "folders"
                                       : "words";
    g_string_append_printf(text, "        [--%s]='%s:%s'", option->name, kind, offer.words);
    if (option->letter)
      g_string_append_printf(text, " [-%c]='%s:%s'", option->letter, kind, offer.words);
    g_string_append_c(text, '\n');
  }
  g_string_append(text, "      ) ;;\n");
}

void pt_write_bash(GString *text) {
  for (const PtCommand *const *command = pt_commands; *command; command++)
    write_bash_command(text, *command);
  g_string_append(text, "    *) commands='");
  for (const PtCommand *const *command = pt_commands; *command; command++)
    g_string_append_printf(text, "%s ", (*command)->name);
  g_string_append(text, "' ;;\n");
}

static void append_zsh_word(GString *text, const char *word) {
  g_autofree char *quoted = g_shell_quote(word);
  g_string_append_printf(text, "      %s\n", quoted);
}

static void write_zsh_option(GString *text, const PtOption *option, const char *spelling) {
  g_auto(Offer) offer = offer_for(option);
  g_autoptr(GString) word = g_string_new(option->repeats ? "*" : "");
  g_string_append_printf(word, "%s%s[", spelling, option->value && spelling[1] == '-' ? "=" : "");
  pt_append_escaped(word, option->help, "\\[]");
  g_string_append_c(word, ']');
  if (option->value) {
    g_string_append_c(word, ':');
    pt_append_escaped(word, option->value, "\\:");
    if (offer.files || offer.folders)
      g_string_append(word, offer.files ? ":_files" : ":_files -/");
    else
      g_string_append_printf(word, *offer.words ? ":(%s)" : ": %s", offer.words);
  }
  append_zsh_word(text, word->str);
}

void pt_write_zsh(GString *text) {
  g_autoptr(GString) commands = g_string_new(NULL);
  for (const PtCommand *const *command = pt_commands; *command; command++) {
    g_autoptr(GPtrArray) options = pt_command_options(*command);
    g_autofree char *summary = first_line(*command), *operands = suggestions(*command);
    g_autofree char *entry = g_strconcat((*command)->name, ":", summary, NULL);
    append_zsh_word(commands, entry);
    g_string_append_printf(text, "  %s)\n    operands=(%s)\n    specs=(\n", (*command)->name,
                           operands);
    for (guint i = 0; i < options->len; i++) {
      const PtOption *option = options->pdata[i];
      g_autofree char *spelling = g_strconcat("--", option->name, NULL);
      write_zsh_option(text, option, spelling);
      if (option->letter)
        write_zsh_option(text, option, (char[]){'-', option->letter, '\0'});
    }
    g_string_append(text, "    ) ;;\n");
  }
  g_string_append_printf(text, "  *)\n    known=(\n%s    ) ;;\n", commands->str);
}

static void end_fish_line(GString *text, const char *description) {
  g_string_append(text, " -d '");
  pt_append_escaped(text, description, "\\'");
  g_string_append(text, "'\n");
}

static void write_fish_option(GString *text, const PtCommand *command, const PtOption *option) {
  g_auto(Offer) offer = offer_for(option);
  g_string_append_printf(text, "complete -c pythia -n '__pythia_is %s' -l %s", command->name,
                         option->name);
  if (option->letter)
    g_string_append_printf(text, " -s %c", option->letter);
  if (offer.files)
    g_string_append(text, " -rF");
  else if (option->value)
    g_string_append_printf(text, " -xa '%s'",
                           offer.folders ? "(__fish_complete_directories)" : offer.words);
  end_fish_line(text, option->help);
}

void pt_write_fish(GString *text) {
  for (const PtCommand *const *command = pt_commands; *command; command++) {
    g_autoptr(GPtrArray) options = pt_command_options(*command);
    g_autofree char *summary = first_line(*command), *operands = suggestions(*command);
    g_string_append_printf(text, "complete -c pythia -n __fish_use_subcommand -fa %s",
                           (*command)->name);
    end_fish_line(text, summary);
    if (*operands)
      g_string_append_printf(
          text, "complete -c pythia -n '__pythia_is %s; and __fish_is_nth_token 2' -a '%s'\n",
          (*command)->name, operands);
    for (guint i = 0; i < options->len; i++)
      write_fish_option(text, *command, options->pdata[i]);
  }
}
