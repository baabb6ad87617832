#include "core/views/views.h"

#include "core/series/counter.h"
#include "core/views/transform.h"
#include "core/views/trend.h"

#include <math.h>

/* Longer histories gain little from stretching, and cost the most. */
#define LONGEST_STRETCHED 1024

/* The originals that see each other: one, or under `together` all. */
typedef struct {
  guint first, end;
} Group;

static void original_clear(gpointer data) {
  PtOriginal *original = data;
  pt_window_unref(original->window);
  g_free(original->trending);
}

static void view_clear(gpointer data) {
  PtView *view = data;
  pt_window_unref(view->window);
  g_free(view->weights);
}

static void views_clear(PtViews *self) {
  g_array_unref(self->originals);
  g_array_unref(self->views);
}

PT_DEFINE_SHARED(PtViews, pt_views, views_clear)

/* The steps that the model reads, from the first that any row observes; at least one. */
static int span_of(const PtViews *self, const PtWindow *window) {
  int span = 1;
  for (int row = 0; row < window->n_rows; row++) {
    const double *end = pt_window_history(window, row) + window->length;
    int steps = MIN(window->length, self->rules.context);
    while (steps > span && isnan(end[-steps]))
      steps--;
    span = MAX(span, steps);
  }
  return MIN(span, window->length);
}

/* The views that the rules ask for and that every window of the group can have. */
static guint choose_kinds(const PtViews *self, Group group) {
  guint kinds = self->rules.kinds;
  for (guint i = group.first; i < group.end; i++) {
    const PtWindow *window = pt_views_original(self, i)->window;
    if (window->events->len > 0 || window->gap)
      return 0;
    if (span_of(self, window) > MIN(LONGEST_STRETCHED, self->rules.context / PT_STRETCH) ||
        window->horizon > self->rules.reach / PT_STRETCH)
      kinds &= ~PT_VIEW_STRETCH;
  }
  return kinds;
}

static void find_trends(const PtViews *self, PtOriginal *original) {
  const PtWindow *window = original->window;
  if (!self->rules.any_step && pt_step_length(window->grid.step) < PT_DAY)
    return;
  int span = span_of(self, window);
  for (int row = 0; row < window->n_targets; row++)
    original->trending[row] =
        pt_trends(pt_window_history(window, row) + window->length - span, span);
}

static gboolean has_trend(const PtOriginal *original) {
  for (int row = 0; row < original->window->n_targets; row++)
    if (original->trending[row])
      return TRUE;
  return FALSE;
}

/* A model knows such a floor, and would not know it as a ceiling. */
static gboolean rests_on_zero(const PtViews *self, const PtWindow *window, int row) {
  double least = INFINITY;
  for (int i = MAX(window->length - self->rules.context, 0); i < window->length; i++)
    least = fmin(least, pt_window_history(window, row)[i]);
  return least == 0;
}

static PtView *add_view(PtViews *self, guint index, guint kinds) {
  PtOriginal *original = pt_views_original(self, index);
  const PtWindow *window = original->window;
  PtView view = {kinds ? pt_window_transform(window, span_of(self, window), kinds)
                       : pt_window_ref(window),
                 index, kinds, g_new(double, window->n_targets)};
  original->plain = original->plain && !kinds;
  g_array_append_val(self->views, view);
  return &g_array_index(self->views, PtView, self->views->len - 1);
}

/* Adds the group's views of `kinds`, and then their mirror images if any target needs its own. */
static void add_views(PtViews *self, Group group, guint kinds, gboolean mirror) {
  guint first = self->views->len;
  gboolean differenced = (kinds & PT_VIEW_DIFFERENCE) != 0, needed = FALSE;
  for (guint i = group.first; i < group.end; i++) {
    const PtOriginal *original = pt_views_original(self, i);
    if (differenced && !has_trend(original))
      continue;
    PtView *view = add_view(self, i, kinds);
    for (int row = 0; row < view->window->n_targets; row++) {
      gboolean shared = mirror && (!differenced || original->trending[row]) &&
                        !rests_on_zero(self, view->window, row);
      view->weights[row] = shared ? 0.5 : 1;
      needed = needed || shared;
    }
  }
  for (guint i = first, end = self->views->len; needed && i < end; i++) {
    PtView direct = *pt_views_at(self, i);
    PtView *image = add_view(self, direct.original, kinds | PT_VIEW_MIRROR);
    for (int row = 0; row < image->window->n_targets; row++)
      image->weights[row] = 1 - direct.weights[row];
  }
}

static void add_group(PtViews *self, Group group) {
  guint kinds = choose_kinds(self, group);
  gboolean mirror = (kinds & PT_VIEW_MIRROR) != 0;
  add_views(self, group, kinds & PT_VIEW_STRETCH, mirror);
  if (!(kinds & PT_VIEW_DIFFERENCE))
    return;
  for (guint i = group.first; i < group.end; i++)
    find_trends(self, pt_views_original(self, i));
  add_views(self, group, kinds & (PT_VIEW_STRETCH | PT_VIEW_DIFFERENCE), mirror);
}

PtViews *pt_views_new(const GPtrArray *windows, const PtViewRules *rules) {
  PtViews *self = g_atomic_rc_box_new0(PtViews);
  *self = (PtViews){*rules, g_array_new(FALSE, FALSE, sizeof(PtOriginal)),
                    g_array_new(FALSE, FALSE, sizeof(PtView))};
  g_array_set_clear_func(self->originals, original_clear);
  g_array_set_clear_func(self->views, view_clear);
  for (guint i = 0; i < windows->len; i++) {
    PtWindow *window = pt_counters_difference(windows->pdata[i]);
    PtOriginal original = {window, g_new0(gboolean, window->n_targets), .plain = TRUE};
    g_array_append_val(self->originals, original);
  }
  guint size = rules->together ? windows->len : 1;
  for (guint first = 0; first < windows->len; first += size)
    add_group(self, (Group){first, first + size});
  return self;
}
