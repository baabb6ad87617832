#include "core/synthetic/invent.h"

#include "core/synthetic/draw.h"
#include "core/synthetic/summary.h"

#define MOST_EVENTS 2
#define SECOND_EVENT 0.3
#define LASTING 0.25

typedef struct {
  PtEvent event;
  PtEventKind kind;
  double change;     /* as a share of the level, with its sign */
  double deviations; /* the least size of a change that is not stated, where there is room */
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
  double draw = g_rand_double(random);
  return draw < 0.25   ? PT_KIND_NONE
         : draw < 0.40 ? PT_KIND_STOP
         : draw < 0.50 ? PT_KIND_PERCENT_UP
         : draw < 0.60 ? PT_KIND_PERCENT_DOWN
         : draw < 0.80 ? (lasting ? PT_KIND_SHIFT_UP : PT_KIND_SURGE)
                       : (lasting ? PT_KIND_SHIFT_DOWN : PT_KIND_DIP);
}

static Invention invent(const PtInventor *inventor, const PtWindow *window, GRand *random) {
  Invention made = {.event = draw_times(inventor, window, random)};
  made.kind = draw_kind(isinf(made.event.end), random);
  int percent = 5 * pt_draw_int(random, 4, 16);
  if (made.kind == PT_KIND_PERCENT_UP || made.kind == PT_KIND_PERCENT_DOWN) {
    made.change = (made.kind == PT_KIND_PERCENT_UP ? percent : -percent) / 100.0;
  } else {
    gboolean up = made.kind == PT_KIND_SURGE || made.kind == PT_KIND_SHIFT_UP;
    made.change = up ? g_rand_double_range(random, 0.4, 1) : -g_rand_double_range(random, 0.4, 0.7);
    made.deviations = g_rand_double_range(random, 2, 3);
  }
  made.event.text =
      pt_phrases_draw(inventor->phrases, inventor->wording, made.kind, percent, random);
  return made;
}

/* A row that is never negative is scaled, so that it stays so. Scaling would move the negative
 * values of another row the wrong way, so that is shifted by a share of its typical size. */
static Effect effect_on(const Invention *made, PtSummary row) {
  double least = made->deviations * (row.mean != 0 || row.deviation > 0 ? row.deviation : 1);
  if (made->kind == PT_KIND_STOP)
    return (Effect){0, 0};
  if (row.never_negative)
    return (Effect){1 + made->change,
                    made->change > 0 ? MAX(least - made->change * row.mean, 0) : 0};
  double size = MAX(fabs(made->change) * hypot(row.mean, row.deviation), least);
  return (Effect){1, copysign(size, made->change)};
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
  Invention made[MOST_EVENTS];
  int count = 1 + pt_draw_chance(random, SECOND_EVENT);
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
