#include "tools/ablate/report.h"

#include "core/series/writer.h"

#include <math.h>

PtFigure pt_percent(double change) {
  PtFigure figure = {"?"};
  double percent = 100 * expm1(change);
  if (isfinite(percent))
    g_snprintf(figure.text, sizeof figure.text, "%+.*f%%", fabs(percent) < 0.995 ? 2 : 1, percent);
  return figure;
}

PtVerdict pt_overall_verdict(const PtResults *results, const PtVariant *variant) {
  const PtEffect *effects = pt_effects_of(results, variant, 0);
  return effects[PT_MASE].verdict == effects[PT_WSQL].verdict ? effects[PT_MASE].verdict
                                                              : PT_VERDICT_NOT_RESOLVED;
}

const char *pt_answer(PtVerdict verdict) {
  return verdict == PT_VERDICT_WORSE          ? "Yes"
         : verdict == PT_VERDICT_NOT_RESOLVED ? "Not resolved"
                                              : "No";
}

static void write_record(GString *text, const PtSchedule *schedule, const PtResults *results,
                         const PtVariant *variant, guint group, int metric) {
  const PtVariant *base = pt_variant_base(variant);
  const PtEffect *effect = pt_effects_of(results, variant, group) + metric;
  double numbers[] = {effect->score,
                      expm1(effect->change),
                      expm1(effect->low),
                      expm1(effect->high),
                      expm1(effect->noise),
                      group ? NAN : variant->paper[metric],
                      group ? NAN : expm1(pt_paper_change(variant, metric))};
  pt_write_csv_field(text, variant->name);
  pt_write_csv_field(g_string_append_c(text, ','), base ? base->name : variant->name);
  pt_write_csv_field(g_string_append_c(text, ','), results->groups->pdata[group]);
  g_string_append_printf(text, ",%s,%u,%s", pt_metric_names[metric],
                         pt_schedule_trials(schedule, variant)->len,
                         pt_verdict_names[effect->verdict]);
  for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
    g_string_append_c(text, ',');
    if (isfinite(numbers[i]))
      pt_write_number(text, numbers[i], G_MAXFLOAT);
  }
  g_string_append_c(text, '\n');
}

void pt_write_effects_csv(GString *text, const PtSchedule *schedule, const PtResults *results) {
  g_string_append(text, "variant,base,group,metric,seeds,verdict,score,change,low,high,seed_gap,"
                        "paper_score,paper_change\n");
  for (guint v = 0; v < schedule->plan->variants->len; v++)
    for (guint group = 0; group < results->groups->len; group++)
      for (int metric = 0; metric < PT_N_METRICS; metric++)
        write_record(text, schedule, results, schedule->plan->variants->pdata[v], group, metric);
}

void pt_write_summary(GString *text, const PtSchedule *schedule, const PtResults *results) {
  const GPtrArray *variants = schedule->plan->variants;
  g_string_append_printf(text, "%7s %8s %7s %8s  %-12s  %s\n", "MASE", "change", "WSQL", "change",
                         "verdict", "variant");
  for (guint v = 0; v < variants->len; v++) {
    const PtVariant *variant = variants->pdata[v], *base = pt_variant_base(variant);
    const PtEffect *effects = pt_effects_of(results, variant, 0);
    for (int metric = 0; metric < PT_N_METRICS; metric++)
      g_string_append_printf(text, "%7.4f %8s ", effects[metric].score,
                             base ? pt_percent(effects[metric].change).text : "");
    g_string_append_printf(text, " %-12s  %s",
                           pt_verdict_names[pt_overall_verdict(results, variant)], variant->name);
    if (base && base->number > 0)
      g_string_append_printf(text, " (against %s)", base->name);
    g_string_append_c(text, '\n');
  }
  for (guint v = 0; v < variants->len; v++) {
    const PtVariant *variant = variants->pdata[v];
    if (variant->question)
      g_string_append_printf(text, "%s %s.\n", variant->question,
                             pt_answer(pt_overall_verdict(results, variant)));
  }
}
