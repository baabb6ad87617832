#include "core/series/recall.h"

#include <math.h>

typedef struct {
  const PtFrame *frame;
  const PtCut *cut;
  PtGrid grid;
  gint64 origin, now; /* the origin's cell on `grid`, and its time */
  int most;
} View;

static double position_among_rows(const View *view, gint64 time) {
  const PtSeries *series = view->cut->series;
  const gint64 *clock = series->clock;
  gint64 low = 0, high = view->cut->origin;
  if (time < clock[0])
    return (double)(time - clock[0]) / pt_step_length(series->grid.step) - (double)high;
  while (high - low > 1) {
    gint64 middle = (low + high) / 2;
    *(clock[middle] <= time ? &low : &high) = middle;
  }
  return (double)(low - view->cut->origin) +
         pt_step_fraction(series->grid.step, clock[low], clock[high], time);
}

/* In steps from the origin. Past it, rows are expected on the window's grid. */
static double position(const View *view, gint64 time) {
  if (time == PT_NEVER)
    return INFINITY;
  if (time == PT_ALWAYS)
    return 1 - pt_cut_length(view->cut);
  if (view->frame->by_rows && time < view->now)
    return position_among_rows(view, time);
  return pt_grid_position(&view->grid, time) - (double)view->origin;
}

static PtEvent place(const View *view, const PtStatement *statement) {
  double known = position(view, statement->known);
  PtEvent event = {statement->text, MIN(known, 1), NAN, NAN, statement->value};
  if (statement->scheduled || (known >= 1 && statement->known > view->now)) {
    event.end = position(view, statement->end);
    event.start = MIN(position(view, statement->start), event.end);
  }
  return event;
}

static gboolean is_pressing(const View *view, const PtEvent *event) {
  return event->start < view->cut->horizon + 1 && event->end > 1;
}

static guint count_known(const View *view, const GArray *list) {
  guint low = view->cut->present ? list->len : 0, high = list->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (g_array_index(list, PtStatement, middle).known <= view->now)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Adds those of a list that could be kept, going back no further than one could. */
static void shortlist(GArray *found, const View *view, const GArray *list) {
  int newest = view->most;
  for (guint i = list ? count_known(view, list) : 0; i-- > 0; newest--) {
    const PtStatement *statement = &g_array_index(list, PtStatement, i);
    if (newest <= 0 && statement->known <= view->now && statement->latest_end <= view->now)
      break;
    PtRecalled recalled = {statement, place(view, statement)};
    if (newest > 0 || is_pressing(view, &recalled.event))
      g_array_append_val(found, recalled);
  }
}

static int by_age(gconstpointer a, gconstpointer b) {
  return pt_statement_compare(((const PtRecalled *)a)->statement,
                              ((const PtRecalled *)b)->statement);
}

static int by_claim(gconstpointer a, gconstpointer b, gpointer view) {
  int order = is_pressing(view, &((const PtRecalled *)b)->event) -
              is_pressing(view, &((const PtRecalled *)a)->event);
  return order ? order : -by_age(a, b);
}

GArray *pt_recall_events(const PtEvents *events, const PtFrame *frame, const PtCut *cut, int most) {
  View view = {.frame = frame, .cut = cut, .most = most};
  view.grid = pt_cut_grid(frame, cut, &view.origin);
  view.now = pt_grid_time(&view.grid, view.origin).time;
  GArray *found = g_array_new(FALSE, FALSE, sizeof(PtRecalled));
  shortlist(found, &view, g_hash_table_lookup(events->lists, ""));
  if (*cut->series->id)
    shortlist(found, &view, g_hash_table_lookup(events->lists, cut->series->id));
  g_array_sort_with_data(found, by_claim, &view);
  g_array_set_size(found, MIN(found->len, (guint)most));
  g_array_sort(found, by_age);
  return found;
}
