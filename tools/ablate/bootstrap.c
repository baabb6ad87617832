#include "tools/ablate/bootstrap.h"

#include <math.h>

#define DRAWS 500

/* Windows closer than a horizon share outcomes, so a unit is a longer stretch of time. */
#define HORIZONS_PER_BLOCK 2

/* Series that share a time share its surprises, so a unit holds them all, if that leaves this many.
 */
#define FEWEST_BLOCKS 4

static const PtSumRecord *record_at(const GArray *records, const PtSlice *slice, guint index) {
  return &g_array_index(records, PtSumRecord, g_array_index(slice->rows, guint, index));
}

/* Takes `key`, and numbers it if it is new. */
static guint number_of(GHashTable *numbers, char *key) {
  gpointer number = GUINT_TO_POINTER(g_hash_table_size(numbers));
  gpointer found;
  number = g_hash_table_lookup_extended(numbers, key, NULL, &found) ? found : number;
  g_hash_table_insert(numbers, key, number);
  return GPOINTER_TO_UINT(number);
}

static void divide(PtSlice *slice, const GArray *records, gboolean apart) {
  g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  int horizon = 1;
  gint64 first = G_MAXINT64;
  for (guint i = 0; i < slice->rows->len; i++) {
    horizon = MAX(horizon, record_at(records, slice, i)->horizon);
    first = MIN(first, record_at(records, slice, i)->cell);
  }
  g_array_set_size(slice->units, slice->rows->len);
  for (guint i = 0; i < slice->rows->len; i++) {
    const PtSumRecord *record = record_at(records, slice, i);
    gint64 block = (record->cell - first) / horizon / HORIZONS_PER_BLOCK;
    g_array_index(slice->units, guint, i) = number_of(
        numbers, g_strdup_printf("%" G_GINT64_FORMAT " %s", block, apart ? record->id : ""));
  }
  slice->n_units = g_hash_table_size(numbers);
}

static void slice_free(gpointer data) {
  PtSlice *slice = data;
  g_free(slice->name);
  g_array_unref(slice->rows);
  g_array_unref(slice->units);
  g_free(slice);
}

static int by_name(gconstpointer a, gconstpointer b) {
  return strcmp((*(PtSlice *const *)a)->name, (*(PtSlice *const *)b)->name);
}

GPtrArray *pt_slices_new(const GArray *records, gboolean by_series) {
  GPtrArray *slices = g_ptr_array_new_with_free_func(slice_free);
  g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint row = 0; row < records->len; row++) {
    const PtSumRecord *record = &g_array_index(records, PtSumRecord, row);
    g_autofree char *name =
        by_series ? pt_target_name(record->id, record->target) : g_strdup(record->group);
    guint number = number_of(numbers, g_strdup(name));
    if (number == slices->len) {
      PtSlice slice = {g_strdup(name), g_array_new(FALSE, FALSE, sizeof(guint)),
                       g_array_new(FALSE, FALSE, sizeof(guint)), 0};
      g_ptr_array_add(slices, g_memdup2(&slice, sizeof slice));
    }
    g_array_append_val(((PtSlice *)slices->pdata[number])->rows, row);
  }
  for (guint i = 0; i < slices->len; i++) {
    PtSlice *slice = slices->pdata[i];
    divide(slice, records, FALSE);
    if (slice->n_units < FEWEST_BLOCKS)
      divide(slice, records, TRUE);
  }
  g_ptr_array_sort(slices, by_name);
  return slices;
}

/* The sums of every unit, for the variant's seeds and then the base's. */
typedef struct {
  const PtComparison *comparison;
  guint n_tests, n_units;
  PtSums *units;  /* [n_units, n_tests] */
  PtSums *totals; /* [n_tests, n_slices] */
  double *logs;   /* [n_tests]: the scores of those totals */
} Table;

static void fill_in(Table *table) {
  const PtComparison *c = table->comparison;
  for (guint t = 0; t < table->n_tests; t++) {
    const GArray *records =
        t < c->variant->len ? c->variant->pdata[t] : c->base->pdata[t - c->variant->len];
    for (guint s = 0, first = 0; s < c->n_slices; first += c->slices[s++]->n_units)
      for (guint i = 0; i < c->slices[s]->rows->len; i++) {
        gsize unit = first + g_array_index(c->slices[s]->units, guint, i);
        pt_sums_add(table->units + unit * table->n_tests + t,
                    &record_at(records, c->slices[s], i)->sums);
      }
  }
}

/* Scores every unit once or, with `random`, a resample. Drawing one unit fewer than there are
 * keeps the variance unbiased (Rao and Wu). */
static void score_units(Table *table, GRand *random) {
  const PtComparison *c = table->comparison;
  memset(table->totals, 0, sizeof(PtSums) * table->n_tests * c->n_slices);
  for (guint s = 0, first = 0; s < c->n_slices; first += c->slices[s++]->n_units) {
    int count = (int)c->slices[s]->n_units;
    for (int i = random && count > 1; i < count; i++) {
      gsize unit = first + (random ? g_rand_int_range(random, 0, count) : i);
      for (gsize t = 0; t < table->n_tests; t++)
        pt_sums_add(table->totals + t * c->n_slices + s, table->units + unit * table->n_tests + t);
    }
  }
  for (gsize t = 0; t < table->n_tests; t++)
    table->logs[t] = log(pt_score_overall(table->totals + t * c->n_slices, c->n_slices, c->score));
}

typedef struct {
  double count, mean, squares, least, most;
} Moments;

static void note(Moments *moments, double value) {
  double step = value - moments->mean;
  moments->least = moments->count ? MIN(moments->least, value) : value;
  moments->most = moments->count ? MAX(moments->most, value) : value;
  moments->mean += step / ++moments->count;
  moments->squares += step * (value - moments->mean);
}

static Moments over_seeds(const Table *table, int variant_weight, int base_weight) {
  guint own = table->comparison->variant->len, theirs = table->comparison->base->len;
  Moments moments = {0};
  for (guint seed = 0; seed < MAX(own, theirs); seed++)
    note(&moments,
         variant_weight * table->logs[seed % own] + base_weight * table->logs[own + seed % theirs]);
  return moments;
}

/* Student's 97.5% point, to within 1%. */
static double student(double freedom) {
  static const double first[] = {12.706, 4.303, 3.182, 2.776};
  return freedom < 5 ? first[(int)CLAMP(freedom + 1e-9, 1, 4) - 1]
                     : 1.96 + 2.4 / freedom + 3 / (freedom * freedom);
}

/* There may be few units and fewer seeds, so the interval is Welch's, on the two variances. */
static double find_margin(Table *table, Moments seeds) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  double freedom = table->n_units - table->comparison->n_slices;
  Moments draws = {0};
  for (int i = 0; i < DRAWS; i++) {
    score_units(table, random);
    double change = over_seeds(table, 1, -1).mean;
    if (isfinite(change))
      note(&draws, change);
  }
  if (freedom < 1 || draws.count < 2)
    return NAN;
  double seed_freedom = MAX(seeds.count - 1, 1);
  double a = draws.squares / (draws.count - 1), b = seeds.squares / seed_freedom / seeds.count;
  return a + b == 0
             ? 0
             : sqrt(a + b) * student((a + b) * (a + b) / (a * a / freedom + b * b / seed_freedom));
}

PtEstimate pt_estimate(const PtComparison *comparison) {
  Table table = {comparison, comparison->variant->len + comparison->base->len};
  for (guint s = 0; s < comparison->n_slices; s++)
    table.n_units += comparison->slices[s]->n_units;
  g_autofree PtSums *units = g_new0(PtSums, (gsize)table.n_units * table.n_tests);
  g_autofree PtSums *totals = g_new(PtSums, (gsize)table.n_tests * comparison->n_slices);
  g_autofree double *logs = g_new0(double, table.n_tests);
  table = (Table){comparison, table.n_tests, table.n_units, units, totals, logs};
  fill_in(&table);
  score_units(&table, NULL);
  Moments own = over_seeds(&table, 1, 0), theirs = over_seeds(&table, 0, 1);
  Moments changes = over_seeds(&table, 1, -1);
  gboolean identical = changes.least == 0 && changes.most == 0;
  return (PtEstimate){
      .score = own.mean,
      .change = changes.mean,
      .margin = identical ? 0 : find_margin(&table, changes),
      .noise = own.count > 1 ? MAX(own.most - own.least, theirs.most - theirs.least) : NAN,
      .identical = identical,
  };
}
