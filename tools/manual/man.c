#include "tools/manual/manual.h"

static void append_roff(GString *text, const char *words) {
  g_autoptr(GString) escaped = g_string_new(words);
  g_string_replace(escaped, "\\", "\\e", 0);
  g_string_replace(escaped, "-", "\\-", 0);
  g_string_replace(escaped, "'", "\\(aq", 0);
  g_string_replace(escaped, "`", "\\(ga", 0);
  g_string_replace(escaped, "\n.", "\n\\&.", 0);
  g_string_append(text, escaped->str);
}

static void append_name(GString *text, const PtOption *option) {
  g_string_append(text, "\\fB\\-\\-");
  append_roff(text, option->name);
  g_string_append(text, "\\fR");
}

static void write_option(GString *text, const PtOption *option) {
  g_string_append(text, ".TP\n");
  if (option->letter)
    g_string_append_printf(text, "\\fB\\-%c\\fR, ", option->letter);
  append_name(text, option);
  if (option->value) {
    g_string_append(text, " \\fI");
    append_roff(text, option->value);
    g_string_append(text, "\\fR");
  }
  g_string_append(text, "\n\\&");
  append_roff(text, option->help);
  g_string_append(text, ".\n");
}

static void write_heading(GString *text, const PtCommand *command) {
  g_auto(GStrv) summary = g_strsplit(command->summary, "\n", 2);
  g_autofree char *heading =
      g_strdup_printf(".SS pythia %s %s\n%s.\n%s", command->name, command->operands, summary[0],
                      summary[1] ? summary[1] : "");
  append_roff(text, g_strchomp(heading));
  g_string_append_c(text, '\n');
}

/* An option that several commands share is explained under the first, and then only named. */
void pt_write_man(GString *text) {
  g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
  for (const PtCommand *const *command = pt_commands; *command; command++) {
    g_autoptr(GPtrArray) options = pt_command_options(*command);
    g_autoptr(GString) shared = g_string_new(NULL);
    write_heading(text, *command);
    for (guint i = 0; i < options->len; i++) {
      if (g_hash_table_add(explained, options->pdata[i])) {
        write_option(text, options->pdata[i]);
      } else {
        g_string_append(shared, shared->len ? ",\n" : ".PP\nAs above:\n");
        append_name(shared, options->pdata[i]);
      }
    }
    g_string_append_printf(text, "%s%s", shared->str, shared->len ? ".\n" : "");
  }
}
