#include "core/watch/rule.h"

#include "core/series/forecast.h"

#include <math.h>

#define MOST_RULES 256
#define MOST_RULE_BYTES 1024
#define USUAL_ANOMALY 6

#define GRAMMAR                                                                            \
  "^(?:(.*\\S)\\s*:)?\\s*(anomaly|silent|median|mean|q[0-9.]+)\\s*(?:([<>]=?)\\s*(\\S+))?" \
  "(?:\\s+within\\s+(\\S+))?$"

enum { PATTERN = 1, SUBJECT, COMPARISON, OPERAND, WITHIN, PARTS };

static void rule_clear(gpointer data) {
  PtRule *rule = data;
  g_ref_string_release(rule->text);
  g_free(rule->pattern);
}

static gboolean read_level(const char *subject, double *level) {
  *level = g_str_equal(subject, "mean") ? PT_LEVEL_MEAN : 0.5;
  return *subject != 'q' || (pt_parse_number(subject + 1, level) && *level > 0 && *level < 1);
}

static gboolean read_parts(PtRule *rule, char *const *parts) {
  gboolean compares = *parts[COMPARISON] != '\0';
  rule->pattern = *parts[PATTERN] ? g_strdup(parts[PATTERN]) : NULL;
  rule->sign = *parts[COMPARISON] == '<' ? -1 : 1;
  rule->inclusive = strchr(parts[COMPARISON], '=') != NULL;
  rule->threshold = USUAL_ANOMALY;
  rule->kind = g_str_equal(parts[SUBJECT], "anomaly")  ? PT_RULE_ANOMALY
               : g_str_equal(parts[SUBJECT], "silent") ? PT_RULE_SILENT
                                                       : PT_RULE_FORECAST;
  if (rule->kind != PT_RULE_FORECAST && (rule->sign < 0 || *parts[WITHIN]))
    return FALSE;
  if (rule->kind == PT_RULE_SILENT)
    return !compares || pt_span_parse(parts[OPERAND], "silence", &rule->span, NULL);
  if (compares && !(pt_parse_number(parts[OPERAND], &rule->threshold) && isfinite(rule->threshold)))
    return FALSE;
  if (rule->kind == PT_RULE_ANOMALY)
    return rule->threshold > 0;
  return compares && read_level(parts[SUBJECT], &rule->level) &&
         (!*parts[WITHIN] || pt_span_parse(parts[WITHIN], "span", &rule->span, NULL));
}

static gboolean read_rule(PtRule *rule, const GRegex *grammar) {
  g_autoptr(GMatchInfo) match = NULL;
  if (strlen(rule->text) > MOST_RULE_BYTES || !g_utf8_validate(rule->text, -1, NULL) ||
      !g_regex_match(grammar, rule->text, 0, &match))
    return FALSE;
  g_auto(GStrv) parts = g_new0(char *, PARTS + 1);
  for (int i = 0; i < PARTS; i++) {
    char *part = g_match_info_fetch(match, i);
    parts[i] = part ? part : g_strdup("");
  }
  return read_parts(rule, parts);
}

int pt_rules_find(const GArray *rules, const char *text) {
  int place = (int)rules->len - 1;
  while (place >= 0 && !g_str_equal(g_array_index(rules, PtRule, place).text, text))
    place--;
  return place;
}

GArray *pt_rules_parse(const char *list, GError **error) {
  g_autoptr(GRegex) grammar = g_regex_new(GRAMMAR, 0, 0, NULL);
  g_auto(GStrv) items = g_strsplit(list ? list : "", ";", -1);
  g_autoptr(GArray) rules = g_array_new(FALSE, TRUE, sizeof(PtRule));
  g_array_set_clear_func(rules, rule_clear);
  for (char **item = items; *item; item++) {
    if (!*g_strstrip(*item) || pt_rules_find(rules, *item) >= 0)
      continue;
    if (rules->len == MOST_RULES)
      return pt_fail_null(error, PT_ERROR_SETTING,
                          "there are more than %d alert rules; let a pattern name several series",
                          MOST_RULES);
    g_array_append_vals(rules, &(PtRule){.text = g_ref_string_new(*item)}, 1);
    if (!read_rule(&g_array_index(rules, PtRule, rules->len - 1), grammar))
      return pt_fail_null(error, PT_ERROR_SETTING,
                          "\"%.80s\" is not an alert rule such as \"q0.9>80 within 6h\", "
                          "\"load:median<5\", \"anomaly>6\" or \"silent>10min\"",
                          *item);
  }
  return g_steal_pointer(&rules);
}

gboolean pt_rule_matches(const PtRule *rule, const char *id, const char *target) {
  if (!rule->pattern)
    return TRUE;
  g_autofree char *both = g_strconcat(id, "/", target, NULL);
  return g_pattern_match_simple(rule->pattern, id) ||
         g_pattern_match_simple(rule->pattern, target) ||
         g_pattern_match_simple(rule->pattern, both);
}
