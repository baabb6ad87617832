#include "core/scores/report.h"

#include "core/series/writer.h"

#include <math.h>

#define WIDEST_NAME 48

typedef struct {
  const char *name;
  double of[PT_N_SCORES];
} Line;

/* The groups, and the overall line last. */
static Line *list_lines(const PtScoreboard *board) {
  guint count = board->names->len;
  const PtSums *sums = pt_scoreboard_sums(board);
  Line *lines = g_new(Line, count + 1);
  for (guint i = 0; i <= count; i++) {
    lines[i].name = i < count ? board->names->pdata[i] : "overall";
    for (PtScore score = 0; score < PT_N_SCORES; score++)
      lines[i].of[score] =
          i < count ? pt_score(sums + i, score) : pt_score_overall(sums, count, score);
  }
  return lines;
}

static void write_value(GString *text, double value, const char *format, const char *absent) {
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append(text,
                  isfinite(value) ? g_ascii_formatd(number, sizeof number, format, value) : absent);
}

static void write_csv(GString *text, const Line *lines, guint count) {
  g_string_append(text, "group");
  for (int score = 0; score < PT_N_SCORES; score++)
    g_string_append_printf(text, ",%s", pt_score_names[score]);
  for (guint i = 0; i <= count; i++) {
    g_string_append_c(text, '\n');
    pt_write_csv_field(text, lines[i].name);
    for (int score = 0; score < PT_N_SCORES; score++)
      write_value(g_string_append_c(text, ','), lines[i].of[score], "%.10g", "");
  }
  g_string_append_c(text, '\n');
}

static void write_object(GString *text, const Line *line) {
  pt_write_json_string(g_string_append(text, "{\"group\":"), line->name);
  for (int score = 0; score < PT_N_SCORES; score++) {
    g_string_append_printf(text, ",\"%s\":", pt_score_names[score]);
    write_value(text, line->of[score], "%.10g", "null");
  }
  g_string_append_c(text, '}');
}

static void write_json(GString *text, const Line *lines, guint count) {
  write_object(g_string_append(text, "{\"overall\":"), lines + count);
  g_string_append(text, ",\n\"groups\":[");
  for (guint i = 0; i < count; i++)
    write_object(g_string_append(text, i ? ",\n" : "\n"), lines + i);
  g_string_append(text, "]}\n");
}

/* In a terminal's columns. */
static int width_of(const char *name) {
  g_autoptr(GString) shown = g_string_new(NULL);
  pt_write_printable(shown, name);
  int width = 0;
  for (const char *at = shown->str; *at; at = g_utf8_next_char(at))
    width +=
        g_unichar_iszerowidth(g_utf8_get_char(at)) ? 0 : 1 + g_unichar_iswide(g_utf8_get_char(at));
  return width;
}

static void write_name(GString *text, const char *name, int width) {
  pt_write_printable(text, name);
  g_string_append_printf(text, "%*s", MAX(width - width_of(name), 0), "");
}

static const struct {
  const char *title, *format;
  PtScore score;
  double factor;
} columns[] = {
    {"windows", "%.0f", PT_SCORE_WINDOWS, 1},
    {"MASE", "%.3f", PT_SCORE_MODEL_MASE, 1},
    {"naive", "%.3f", PT_SCORE_NAIVE_MASE, 1},
    {"ratio", "%.4f", PT_SCORE_MASE, 1},
    {"WSQL", "%.4f", PT_SCORE_MODEL_WSQL, 1},
    {"naive", "%.4f", PT_SCORE_NAIVE_WSQL, 1},
    {"ratio", "%.4f", PT_SCORE_WSQL, 1},
    {"in 80%", "%.1f", PT_SCORE_COVERAGE, 100},
    {"MAE", "%.4g", PT_SCORE_MAE, 1},
    {"bias", "%+.3g", PT_SCORE_BIAS, 1},
    {"latent a", "%.5f", PT_SCORE_LATENT_CORRECTED, 1},
    {"latent b", "%.5f", PT_SCORE_LATENT_NUMERICAL, 1},
};

/* The lone group of a table is also its overall line. Errors in a series' own units have no
 * meaning across groups. */
static void write_table(GString *text, Line *lines, guint count) {
  int width = (int)strlen("overall");
  gsize shown = G_N_ELEMENTS(columns) - (isnan(lines[count].of[PT_SCORE_LATENT_CORRECTED]) ? 2 : 0);
  lines[count].of[PT_SCORE_MAE] = lines[count].of[PT_SCORE_BIAS] = NAN;
  for (guint i = 0; i < count; i++)
    width = MAX(width, MIN(width_of(lines[i].name), WIDEST_NAME));
  write_name(text, "", width);
  for (gsize c = 0; c < shown; c++)
    g_string_append_printf(text, " %8s", columns[c].title);
  for (guint i = 0; i < count + (count > 1); i++) {
    write_name(g_string_append_c(text, '\n'), lines[i].name, width);
    for (gsize c = 0; c < shown; c++) {
      g_autoptr(GString) cell = g_string_new(NULL);
      write_value(cell, columns[c].factor * lines[i].of[columns[c].score], columns[c].format, "-");
      g_string_append_printf(text, " %8s", cell->str);
    }
  }
  g_string_append_c(text, '\n');
}

void pt_write_scores(GString *text, const PtScoreboard *board, PtReportFormat format) {
  g_autofree Line *lines = list_lines(board);
  if (format == PT_REPORT_TABLE)
    write_table(text, lines, board->names->len);
  else
    (format == PT_REPORT_CSV ? write_csv : write_json)(text, lines, board->names->len);
}
