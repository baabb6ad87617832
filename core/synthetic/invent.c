#include "core/synthetic/invent.h"

#include "core/synthetic/draw.h"
#include "core/synthetic/summary.h"

#define FURTHER_EVENT 0.3
#define LASTING 0.25

typedef struct {
  PtEvent event;
  PtEventKind kind;

} Invention;

/* A value becomes gain * value + offset. */
typedef struct {
  double gain, offset;
} Effect;

static PtEvent draw_times(const PtInventor *inventor, const PtWindow *window, GRand *random) {
  int horizon = window->gap ? window->gap : window->horizon;
  PtEvent event = {.start = 1, .value = NAN};
  if (pt_draw_chance(random, inventor->past))
    event.start = -pt_draw_int(random, 0, MIN(window->length / 2, horizon));
  else if (pt_draw_chance(random, 0.85))
    event.start = pt_draw_int(random, 1, horizon - horizon / 8);
  double steps = round(pt_draw_size(random, MAX(horizon / 16.0, 1), horizon));
  event.end = pt_draw_chance(random, LASTING) ? INFINITY : event.start + steps;
  event.known = MIN(event.start, 1) - pt_draw_size(random, 0.05, 2 * horizon);
  return event;
}

/* The times come first, and every effect is as likely whatever they are: a shift is the surge or
 * dip that does not end. So only the text tells which way the series goes, if it moves at all. */
static PtEventKind draw_kind(gboolean lasting, GRand *random) {
  static const double shares[PT_N_KINDS] = {
      [PT_KIND_NONE] = 0.25,       [PT_KIND_STOP] = 0.15,       [PT_KIND_SURGE] = 0.18,
      [PT_KIND_DIP] = 0.18,        [PT_KIND_PERCENT_UP] = 0.08, [PT_KIND_PERCENT_DOWN] = 0.08,
      [PT_KIND_PERCENT_OF] = 0.03, [PT_KIND_HALVED] = 0.02,     [PT_KIND_DOUBLED] = 0.02,
      [PT_KIND_TRIPLED] = 0.01};
  PtEventKind kind = 0;
  for (double draw = g_rand_double(random); kind + 1 < PT_N_KINDS && draw >= shares[kind]; kind++)
    draw -= shares[kind];
  return lasting && kind == PT_KIND_SURGE ? PT_KIND_SHIFT_UP
         : lasting && kind == PT_KIND_DIP ? PT_KIND_SHIFT_DOWN
                                          : kind;
}

static double draw_gain(PtEventKind kind, double stated, GRand *random) {
  double rise = 1 + pt_draw_size(random, 0.3, 1.2), fall = g_rand_double_range(random, 0.35, 0.75);
  const double gains[PT_N_KINDS] = {[PT_KIND_NONE] = 1,
                                    [PT_KIND_STOP] = 0,
                                    [PT_KIND_SURGE] = rise,
                                    [PT_KIND_SHIFT_UP] = rise,
                                    [PT_KIND_DIP] = fall,
                                    [PT_KIND_SHIFT_DOWN] = fall,
                                    [PT_KIND_PERCENT_UP] = 1 + stated,
                                    [PT_KIND_PERCENT_DOWN] = 1 - stated,
                                    [PT_KIND_PERCENT_OF] = stated,
                                    [PT_KIND_HALVED] = 0.5,
                                    [PT_KIND_DOUBLED] = 2,
                                    [PT_KIND_TRIPLED] = 3};
  return gains[kind];
}

static Invention invent(const PtInventor *inventor, const PtWindow *window, GRand *random) {
  Invention made = {.event = draw_times(inventor, window, random)};
  do
    made.kind = draw_kind(isinf(made.event.end), random);
  while (!pt_phrases_have(inventor->phrases, inventor->wording, made.kind));
  int percent = 5 * pt_draw_int(random, 2, 16);
  made.event.invented = TRUE;
  made.event.gain = draw_gain(made.kind, percent / 100.0, random);
  made.event.text =
      pt_phrases_draw(inventor->phrases, inventor->wording, made.kind, percent, random);
  return made;
}

/* A row that is never negative is scaled, so that it stays so. Scaling would move the negative
 * values of another row the wrong way, so that is shifted by a share of its typical size. */
static Effect effect_on(const Invention *made, PtSummary row) {
  double gain = made->event.gain;
  return row.never_negative || gain == 0 ? (Effect){gain, 0}
                                         : (Effect){1, (gain - 1) * hypot(row.mean, row.deviation)};
}

/* values[0] is at `first_step`. Whole numbers are rounded up or down by chance, which keeps the
 * effect right on average even for small counts. */
static void move(const Invention *made, PtSummary row, double *values, int count, int first_step,
                 GRand *random) {
  Effect effect = effect_on(made, row);
  for (int i = 0; i < count; i++) {
    if (isnan(values[i]) || !pt_event_covers(&made->event, first_step + i))
      continue;
    double moved = CLAMP(effect.gain * values[i] + effect.offset, -G_MAXDOUBLE, G_MAXDOUBLE);
    values[i] = row.whole && row.deviation > 0 ? floor(moved + g_rand_double(random)) : moved;
  }
}

static void move_row(const Invention *made, int count, PtWindow *window, int row, GRand *random) {
  double *history = pt_window_history(window, row);
  PtSummary summary = pt_summarise(history, window->length);
  if (window->outcome)
    summary.never_negative &=
        pt_summarise(pt_window_outcome(window, row), window->horizon).never_negative;
  for (int i = 0; i < count; i++) {
    if (made[i].kind == PT_KIND_NONE)
      continue;
    move(made + i, summary, history, window->length, 1 - window->length, random);
    move(made + i, summary, pt_window_future(window, row), window->horizon, 1, random);
    if (window->outcome)
      move(made + i, summary, pt_window_outcome(window, row), window->horizon, 1, random);
  }
}

static int stops_last(const void *a, const void *b) {
  return (((const Invention *)a)->kind == PT_KIND_STOP) -
         (((const Invention *)b)->kind == PT_KIND_STOP);
}

static int oldest_first(const void *a, const void *b) {
  double first = ((const PtEvent *)a)->known, second = ((const PtEvent *)b)->known;
  return (first > second) - (first < second);
}

void pt_invent_events(const PtInventor *inventor, PtWindow *window, GRand *random) {
  int count = 1;
  for (int i = 1; i < inventor->most; i++)
    count += pt_draw_chance(random, FURTHER_EVENT);
  g_autofree Invention *made = g_new(Invention, count);
  for (int i = 0; i < count; i++) {
    made[i] = invent(inventor, window, random);
    pt_window_add_event(window, made[i].event);
    g_ref_string_release(made[i].event.text);
  }
  g_array_sort(window->events, oldest_first);
  /* Whatever else happens meanwhile, a series that has stopped is zero. */
  qsort(made, count, sizeof *made, stops_last);
  for (int row = 0; row < window->n_targets; row++)
    move_row(made, count, window, row, random);
}
