#include "core/series/condense.h"

#include "core/series/cells.h"
#include "core/series/counter.h"

#include <math.h>

#define LEAST_ROWS 8

/* The rows of one cell, and how they run: 1 forwards in time, -1 backwards, 0 neither. */
typedef struct {
  gint64 cell;
  guint first, count;
  int direction;
} Stretch;

/* Counted in time order. */
static guint place_of(const Stretch *stretch, guint i) {
  return stretch->first + (stretch->direction > 0 ? i : stretch->count - 1 - i);
}

static double *cell_of(const PtRowRun *run, const Stretch *stretch, guint i, int column) {
  return pt_table_row(run->table, run->rows[place_of(stretch, i)]) + column;
}

static GArray *find_stretches(const PtRowRun *run, const PtGrid *grid) {
  GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
  Stretch *last = NULL;
  for (guint i = 0; i < run->count; i++) {
    gint64 cell = pt_grid_cell(grid, pt_row_run_time(run, i));
    if (!last || cell != last->cell) {
      g_array_append_vals(stretches, &(Stretch){cell, i, 1, 0}, 1);
      last = &g_array_index(stretches, Stretch, stretches->len - 1);
      continue;
    }
    gint64 moved = pt_row_run_time(run, i).time - pt_row_run_time(run, i - 1).time;
    int direction = (moved > 0) - (moved < 0);
    last->direction = last->count++ == 1 || direction == last->direction ? direction : 0;
  }
  return stretches;
}

/* Two rows cannot tell for how long a sensor was unavailable, nor when a late column began. */
static gboolean can_condense(const PtRowRun *run, const Stretch *stretch, gboolean over_time) {
  if (stretch->count < LEAST_ROWS || !stretch->direction || stretch->first == 0 ||
      stretch->first + stretch->count == run->count)
    return FALSE;
  for (int column = 0; over_time && column < run->table->header->n_columns; column++)
    for (guint i = 0; i < stretch->count; i++) {
      double value = *cell_of(run, stretch, i, column);
      if (pt_cell_is_unavailable(value) ||
          (!isnan(value) && isnan(*cell_of(run, stretch, 0, column))))
        return FALSE;
    }
  return !run->dropped[run->rows[place_of(stretch, 0)]];
}

static void condense_column(const PtRowRun *run, const Stretch *stretch, int column,
                            PtFoldRule rule) {
  double *first = cell_of(run, stretch, 0, column),
         *last = cell_of(run, stretch, stretch->count - 1, column);
  gint64 time = pt_row_run_time(run, place_of(stretch, 0)).time;
  PtFold fold = pt_fold_new(rule);
  double latest = NAN; /* a number or a text */
  pt_fold_open(&fold, time);
  for (guint i = 0; i < stretch->count; i++) {
    double value = *cell_of(run, stretch, i, column);
    time = pt_row_run_time(run, place_of(stretch, i)).time;
    pt_fold_add(&fold, time, value);
    latest = !isnan(value) || pt_cell_label(value) >= 0 || pt_cell_is_unavailable(value) ? value
                                                                                         : latest;
  }
  double folded = pt_fold_close(&fold, time);
  *last = latest;
  if (isnan(fold.last) || rule.aggregate == PT_AGGREGATE_LAST)
    return;
  *first = folded;
  if (!rule.over_time && pt_cell_label(latest) < 0)
    *last = rule.aggregate == PT_AGGREGATE_SUM ? NAN : folded;
}

static gboolean numbers_rows(const PtRowRun *run, int column) {
  guint first = run->rows[0], last = run->rows[run->count - 1];
  return pt_table_row(run->table, last)[column] - pt_table_row(run->table, first)[column] ==
         pt_table_stamp(run->table, last)->line - pt_table_stamp(run->table, first)->line;
}

static gboolean is_counter(const PtRowRun *run, const GArray *stretches, int index,
                           const PtFrameOptions *options) {
  const PtHeader *header = run->table->header;
  const char *list = options->columns.counters;
  if (!pt_fold_allows_counter(options->fold))
    return FALSE;
  if (g_strcmp0(list, "auto") != 0) {
    g_auto(GStrv) names = pt_split_names(header, g_strcmp0(list, "none") == 0 ? NULL : list);
    return pt_find_name(names, header->columns[index]) >= 0;
  }
  PtTally tally = {0};
  const Stretch *all = (const Stretch *)stretches->data;
  for (guint s = 0; s < stretches->len && !tally.fell; s++) {
    gboolean in_order = all[s].direction && (s == 0 || all[s].cell > all[s - 1].cell);
    for (guint i = 0; in_order && i < all[s].count; i++)
      pt_tally_add(&tally, *cell_of(run, all + s, i, index));
  }
  return pt_tally_is_counter(&tally);
}

/* A counter keeps its own readings, and so does a column that numbers the rows. Until the columns
 * are chosen, only named targets are known to be summed. */
static PtFoldRule rule_for(const PtRowRun *run, const GArray *stretches, int index,
                           const PtPace *own, const PtFrameOptions *options) {
  const PtHeader *header = run->table->header;
  const char *list = options->columns.targets ? options->columns.targets : header->usual_target;
  g_auto(GStrv) targets = pt_split_names(header, list);
  PtColumn column = {index, .role = !list || pt_find_name(targets, header->columns[index]) >= 0
                                        ? PT_ROLE_TARGET
                                        : PT_ROLE_PAST};
  if (numbers_rows(run, index) && header->n_columns > 1 && !(list && column.role == PT_ROLE_TARGET))
    return (PtFoldRule){PT_AGGREGATE_LAST};
  gboolean counter = column.role == PT_ROLE_TARGET && is_counter(run, stretches, index, options);
  return pt_column_rule(&column, options->fold, own->irregular, TRUE, counter);
}

/* Adds a late row to the two that stand for `weight` others. Among held readings, it would have
 * lasted only as long as one of those, so it is left out, unless it lies outside them. */
static void absorb(const PtRowRun *run, const guint *pair, guint row, guint weight,
                   const PtFoldRule *rules, gboolean over_time) {
  PtTable *table = run->table;
  int later = pt_table_stamp(table, pair[1])->time.time > pt_table_stamp(table, pair[0])->time.time;
  PtTime time = pt_table_stamp(table, row)->time;
  PtTime *start = &pt_table_stamp(table, pair[!later])->time,
         *end = &pt_table_stamp(table, pair[later])->time;
  run->dropped[row] = !over_time || (time.time >= start->time && time.time <= end->time);
  for (int column = 0; !over_time && column < table->header->n_columns; column++) {
    double value = pt_table_row(table, row)[column];
    double *first = pt_table_row(table, pair[!later]) + column,
           *last = pt_table_row(table, pair[later]) + column;
    if (isnan(value) || rules[column].aggregate == PT_AGGREGATE_LAST) {
      *last = !isnan(value) && time.time >= end->time ? value : *last;
      continue;
    }
    PtFold fold = {rules[column], .value = *first, .weight = isnan(*first) ? 0 : weight};
    pt_fold_add(&fold, 0, value);
    *first = fold.value;
    *last = rules[column].aggregate == PT_AGGREGATE_SUM ? NAN : fold.value;
  }
  *start = !over_time && time.time < start->time ? time : *start;
  *end = !over_time && time.time > end->time ? time : *end;
}

/* Takes the `count` stretches of one cell, and the rows that it stood for. Returns those now, or 0
 * if it is not condensed. */
static guint condense_cell(const PtRowRun *run, const Stretch *stretches, guint count, guint weight,
                           const PtFoldRule *rules) {
  int n_columns = run->table->header->n_columns;
  const guint *pair = run->rows + stretches->first;
  gboolean over_time = FALSE;
  for (int column = 0; column < n_columns; column++)
    over_time = over_time || rules[column].over_time;
  if (weight > 0 && stretches->count >= 2) {
    for (guint s = 0; s < count; s++)
      for (guint i = s == 0 ? 2 : 0; i < stretches[s].count; i++)
        absorb(run, pair, run->rows[stretches[s].first + i], weight++, rules, over_time);
    return weight;
  }
  if (count > 1 || !can_condense(run, stretches, over_time))
    return 0;
  for (int column = 0; column < n_columns; column++)
    condense_column(run, stretches, column, rules[column]);
  for (guint i = 1; i + 1 < stretches->count; i++)
    run->dropped[pair[i]] = TRUE;
  return stretches->count;
}

void pt_condense(const PtRowRun *run, const PtGrid *grid, const PtPace *own,
                 const PtFrameOptions *options, PtForgotten *record) {
  const PtHeader *header = run->table->header;
  gboolean roles_known = header->n_columns == 1 || options->columns.targets || header->usual_target;
  if (!grid->binned || pt_step_length(grid->step) < LEAST_ROWS * pt_step_length(own->grid.step) ||
      (options->fold.aggregate == PT_AGGREGATE_SUM && !roles_known))
    return;
  PtGrid bins = *grid; /* times without an offset are not yet in their zone */
  bins.zone = bins.anchor.notation >= PT_NOTATION_UTC ? bins.zone : NULL;
  g_autoptr(GArray) stretches = find_stretches(run, &bins);
  g_array_sort(stretches, pt_compare_times);
  g_autofree PtFoldRule *rules = g_new0(PtFoldRule, header->n_columns);
  for (int column = 0; column < header->n_columns; column++)
    rules[column] = rule_for(run, stretches, column, own, options);
  g_autoptr(GHashTable) before = g_steal_pointer(&record->weights);
  record->weights = g_hash_table_new(NULL, NULL);
  const Stretch *all = (const Stretch *)stretches->data;
  for (guint first = 0, end = 0; first < stretches->len; first = end) {
    while (end < stretches->len && all[end].cell == all[first].cell)
      end++;
    gpointer cell = GSIZE_TO_POINTER(all[first].cell);
    guint weight =
        condense_cell(run, all + first, end - first,
                      before ? GPOINTER_TO_UINT(g_hash_table_lookup(before, cell)) : 0, rules);
    if (weight == 0)
      continue;
    g_hash_table_insert(record->weights, cell, GUINT_TO_POINTER(weight));
    record->bins = *grid;
    record->pace = *own;
  }
}
