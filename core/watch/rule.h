/* The conditions that raise alerts, as users write them:
 *
 *   [SERIES:]q0.9>80 [within 6h]    a quantile, median or mean passes a value
 *   [SERIES:]anomaly[>6]            a sample's score passes a size
 *   [SERIES:]silent[>10min]         no sample arrives for a duration, or a number of steps
 *
 * SERIES is a pattern, with * and ?, for an id, a target or "id/target". */
#pragma once

#include "core/series/step.h"

typedef enum { PT_RULE_FORECAST, PT_RULE_ANOMALY, PT_RULE_SILENT } PtRuleKind;

typedef struct {
  char *text; /* a GRefString */
  PtRuleKind kind;
  char *pattern; /* NULL for every series */
  double level;
  double sign;        /* 1 for above the threshold, -1 for below */
  gboolean inclusive; /* the threshold itself breaks the rule */
  double threshold;
  PtSpan span; /* how far ahead to look, or how long a silence */
} PtRule;

/* The PtRule of a list with semicolons between them. A repeated one counts once. */
GArray *pt_rules_parse(const char *list, GError **error);

/* The place of the rule written as `text`, or -1. */
int pt_rules_find(const GArray *rules, const char *text);

gboolean pt_rule_matches(const PtRule *rule, const char *id, const char *target);

static inline gboolean pt_rule_is_broken(const PtRule *rule, double value) {
  double excess = rule->sign * (value - rule->threshold);
  return rule->inclusive ? excess >= 0 : excess > 0;
}
