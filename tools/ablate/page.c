#include "tools/ablate/report.h"

#include <math.h>

/* The change at which a cell has its full colour. */
#define FULL_COLOUR 0.3

typedef struct {
  GString *text;
  const PtSchedule *schedule;
  const GPtrArray *variants;
  const PtResults *results;
  double reach; /* the change at either end of a plot */
} Page;

/* Classes of page.css. */
static const char *const classes[] = {"open", "better", "worse", "open", "open"};

/* Every string argument is escaped. */
static void G_GNUC_PRINTF(2, 3) put(const Page *page, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *piece = g_markup_vprintf_escaped(format, arguments);
  va_end(arguments);
  g_string_append(page->text, piece);
}

static guint seeds_of(const Page *page, const PtVariant *variant) {
  return pt_schedule_trials(page->schedule, variant)->len;
}

static gboolean is_trained(const Page *page, const PtVariant *variant) {
  return ((GPtrArray *)pt_schedule_trials(page->schedule, variant)->pdata[0])->len > 1;
}

static void put_bar(const Page *page, const PtVariant *variant, double longest, const char *class) {
  double score = pt_effects_of(page->results, variant, 0)[PT_WSQL].score;
  put(page, "<span>%s</span><div><i class=\"%s\" style=\"width:%.1f%%\"></i></div><b>%.3f</b>",
      variant->name, class, 100 * score / longest, score);
}

/* A question is about the base, so the variant's change is reversed: "12.5% less". */
static PtFigure to_words(double change) {
  PtFigure figure;
  g_snprintf(figure.text, sizeof figure.text, "%.20s %s", pt_percent(-change).text + 1,
             change > 0 ? "less" : "more");
  return figure;
}

static void put_finding(const Page *page, const PtVariant *variant, PtVerdict verdict) {
  const PtEffect *effect = pt_effects_of(page->results, variant, 0) + PT_WSQL;
  if (isfinite(effect->change))
    put(page, "“%s” has <b>%s error</b> than “%s”. ", pt_variant_base(variant)->name,
        to_words(effect->change).text, variant->name);
  if (!isfinite(effect->low)) {
    put(page, "The test period is too short to tell that from chance.");
    return;
  }
  put(page, "The 95%% interval runs from %s to %s.", to_words(effect->low).text,
      to_words(effect->high).text);
  if (verdict == PT_VERDICT_NOT_RESOLVED)
    put(page, " %s",
        effect->verdict != PT_VERDICT_NOT_RESOLVED ? "But MASE does not confirm it."
        : effect->low > 0 || effect->high < 0      ? "But another seed can change it as much."
                                                   : "So it could be chance.");
}

static void put_answer(const Page *page, const PtVariant *variant) {
  static const char *const moods[] = {"open", "worse", "better", "open", "worse"};
  const PtVariant *base = pt_variant_base(variant);
  const PtEffect *effect = pt_effects_of(page->results, variant, 0) + PT_WSQL;
  PtVerdict verdict = pt_overall_verdict(page->results, variant);
  put(page, "<section class=\"%s\"><h2>%s</h2><p class=\"answer\">%s</p><p>", moods[verdict],
      variant->question, pt_answer(verdict));
  if (verdict == PT_VERDICT_IDENTICAL)
    put(page, "“%s” and “%s” score exactly the same.", base->name, variant->name);
  else
    put_finding(page, variant, verdict);
  double longest = MAX(effect->score, effect->score * exp(-effect->change));
  put(page, "</p><div class=\"bars\">");
  put_bar(page, base, longest, "own");
  put_bar(page, variant, longest, "other");
  put(page, "</div><small>Error is WSQL; seasonal naive has 1.</small></section>\n");
}

static double place(const Page *page, double change) {
  return 50 + 47 * CLAMP(change / page->reach, -1.06, 1.06);
}

static void put_plot(const Page *page, const PtEffect *effect, double paper) {
  put(page, "<td class=\"plot %s\"><svg height=\"30\" aria-hidden=\"true\">",
      classes[effect->verdict]);
  if (isfinite(effect->noise))
    put(page, "<rect x=\"%.1f%%\" width=\"%.1f%%\" height=\"30\"/>", place(page, -effect->noise),
        place(page, effect->noise) - place(page, -effect->noise));
  put(page, "<line class=\"zero\" x1=\"50%%\" x2=\"50%%\" y2=\"30\"/>");
  if (isfinite(paper))
    put(page, "<circle class=\"paper\" cx=\"%.1f%%\" cy=\"15\" r=\"7\"/>", place(page, paper));
  if (isfinite(effect->low))
    put(page, "<line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"15\" y2=\"15\"/>", place(page, effect->low),
        place(page, effect->high));
  if (isfinite(effect->change) && effect->verdict != PT_VERDICT_BASELINE)
    put(page, "<circle cx=\"%.1f%%\" cy=\"15\" r=\"4\"/>", place(page, effect->change));
  put(page, "</svg></td>");
}

static void put_change(const Page *page, const PtEffect *effect) {
  put(page, "%s<small>%s to %s</small>", pt_percent(effect->change).text,
      pt_percent(effect->low).text, pt_percent(effect->high).text);
}

static void put_name(const Page *page, const PtVariant *variant) {
  const PtVariant *base = pt_variant_base(variant);
  put(page, "%s", variant->name);
  if (base && base->number > 0)
    put(page, "<small>against %s</small>", base->name);
}

static void put_row(const Page *page, const PtVariant *variant) {
  const PtVariant *base = pt_variant_base(variant);
  PtVerdict verdict = pt_overall_verdict(page->results, variant);
  put(page, "<tr><th>");
  put_name(page, variant);
  if (is_trained(page, variant) && seeds_of(page, variant) == 1)
    put(page, "<small>one seed, so the luck of training is unknown</small>");
  put(page, "</th><td class=\"verdict %s\">%s</td>", classes[verdict], pt_verdict_names[verdict]);
  for (int metric = 0; metric < PT_N_METRICS; metric++) {
    const PtEffect *effect = pt_effects_of(page->results, variant, 0) + metric;
    double paper = pt_paper_change(variant, metric);
    put(page, "<td>%.4f", effect->score);
    if (isfinite(variant->paper[metric]))
      put(page, "<small>paper %.4f</small>", variant->paper[metric]);
    put(page, "</td><td class=\"%s\">", classes[effect->verdict]);
    if (base)
      put_change(page, effect);
    if (isfinite(paper))
      put(page, "<small>paper %s</small>", pt_percent(paper).text);
    put(page, "</td>");
    if (base)
      put_plot(page, effect, paper);
    else
      put(page, "<td class=\"plot\"></td>");
  }
  put(page, "</tr>\n");
}

static void put_self_row(const Page *page, const PtVariant *baseline) {
  put(page, "<tr><th>%s against itself<small>the widest gap between %u seeds</small></th><td></td>",
      baseline->name, seeds_of(page, baseline));
  for (int metric = 0; metric < PT_N_METRICS; metric++) {
    const PtEffect *effect = pt_effects_of(page->results, baseline, 0) + metric;
    put(page, "<td></td><td class=\"open\">±%s</td>", pt_percent(effect->noise).text + 1);
    put_plot(page, effect, NAN);
  }
  put(page, "</tr>\n");
}

static void put_overall(const Page *page) {
  put(page, "<h2>Overall</h2><div class=\"wide\"><table><thead><tr><th>Variant</th><td></td>");
  for (int metric = 0; metric < PT_N_METRICS; metric++)
    put(page, "<td>%s</td><td>change</td><td class=\"plot\">← better | worse →</td>",
        pt_metric_names[metric]);
  put(page, "</tr></thead>\n");
  for (guint v = 0; v < page->variants->len; v++) {
    put_row(page, page->variants->pdata[v]);
    if (v == 0 && seeds_of(page, page->variants->pdata[0]) > 1)
      put_self_row(page, page->variants->pdata[0]);
  }
  put(page,
      "</table></div><p class=\"note\">MASE is the error of the median and WSQL that of all "
      "deciles, each over seasonal naive's; lower is better. Lines are 95%% intervals, from "
      "resampling stretches of time and from the spread of the seeds. A change is not resolved "
      "if its interval holds zero, or if it lies in the grey band: the widest gap between two "
      "seeds of one variant. A verdict needs both scores. A ring is a paper's result, on its "
      "own data.</p>\n");
}

static void put_groups(const Page *page, int metric) {
  put(page,
      "<h2>Change in %s, by group</h2><div class=\"wide\"><table class=\"groups\"><thead><tr>"
      "<th>Group</th>",
      pt_metric_names[metric]);
  for (guint v = 0; v < page->variants->len; v++) {
    put(page, "<td>");
    put_name(page, page->variants->pdata[v]);
    put(page, "</td>");
  }
  put(page, "</tr></thead>\n");
  for (guint g = 1; g < page->results->groups->len; g++) {
    double score = pt_effects_of(page->results, page->variants->pdata[0], g)[metric].score;
    put(page, "<tr><th>%s</th>", (const char *)page->results->groups->pdata[g]);
    if (isnan(score)) {
      put(page, "<td colspan=\"%u\">constant, so not scored</td></tr>\n", page->variants->len);
      continue;
    }
    put(page, "<td>%.4f</td>", score);
    for (guint v = 1; v < page->variants->len; v++) {
      const PtEffect *effect = pt_effects_of(page->results, page->variants->pdata[v], g) + metric;
      put(page, "<td class=\"%s\" style=\"--size:%.2f\" title=\"%s\">", classes[effect->verdict],
          fmin(fabs(effect->change) / FULL_COLOUR, 1), pt_verdict_names[effect->verdict]);
      put_change(page, effect);
      put(page, "</td>");
    }
    put(page, "</tr>\n");
  }
  put(page,
      "</table></div><p class=\"note\">Only resolved changes have a colour. About one cell in "
      "twenty may have one by chance.</p>\n");
}

static void put_settings(const Page *page) {
  const GPtrArray *layers = page->schedule->plan->layers;
  put(page, "<details><summary>Settings and runs</summary><pre>");
  for (guint l = 0; l < layers->len; l++) {
    const PtLayer *layer = layers->pdata[l];
    put(page, "[%s]\n", *layer->name ? layer->name : "command line");
    for (guint i = 0; i < layer->settings->len; i++) {
      const PtSetting *setting = layer->settings->pdata[i];
      put(page, "%s = %s\n", setting->key, setting->value);
    }
    put(page, "\n");
  }
  for (guint i = 0; i < page->schedule->runs->len; i++) {
    const PtJob *run = page->schedule->runs->pdata[i];
    put(page, "runs/%s  %s: steps=%d accumulate=%d\n", run->key, run->label, run->steps,
        run->accumulate);
  }
  put(page, "</pre></details>\n");
}

/* One wide interval must not squeeze all the others. */
static double find_reach(const Page *page) {
  double points = 1e-6, intervals = 0;
  for (guint v = 0; v < page->variants->len; v++)
    for (int metric = 0; metric < PT_N_METRICS; metric++) {
      const PtVariant *variant = page->variants->pdata[v];
      const PtEffect *effect = pt_effects_of(page->results, variant, 0) + metric;
      points = fmax(fmax(points, effect->noise),
                    fmax(fabs(effect->change), fabs(pt_paper_change(variant, metric))));
      intervals = fmax(intervals, fmax(-effect->low, effect->high));
    }
  return CLAMP(intervals, points, 3 * points);
}

void pt_write_page(GString *text, const PtSchedule *schedule, const PtResults *results) {
  const PtPlan *plan = schedule->plan;
  Page page = {text, schedule, plan->variants, results, 0};
  page.reach = find_reach(&page);
  g_autoptr(GBytes) style = g_resources_lookup_data("/pythia/ablate/page.css", 0, NULL);
  GHashTable *test = ((const PtJob *)schedule->tests->pdata[0])->parameters;
  const char *suite = g_hash_table_lookup(test, "suite"), *data = g_hash_table_lookup(test, "data");
  g_autofree char *source = g_filename_display_basename(suite && *suite ? suite
                                                        : data && *data ? data
                                                                        : "synthetic series");
  put(&page,
      "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\"><title>%s</title>\n<style>\n",
      plan->title);
  g_string_append(text, g_bytes_get_data(style, NULL));
  put(&page,
      "</style>\n<h1>%s</h1><p class=\"note\">Every variant forecast the same %u test windows "
      "of %s.</p>\n<div class=\"answers\">\n",
      plan->title, results->windows, source);
  for (guint v = 0; v < plan->variants->len; v++)
    if (((const PtVariant *)plan->variants->pdata[v])->question)
      put_answer(&page, plan->variants->pdata[v]);
  put(&page, "</div>\n");
  put_overall(&page);
  for (int metric = 0; results->groups->len > 1 && metric < PT_N_METRICS; metric++)
    put_groups(&page, metric);
  put_settings(&page);
  put(&page, "</html>\n");
}
