/* seriesperturb: replaces windows by copies with invented events, noise or missing values.
 *
 *   seriestestsrc ! seriesperturb events=0.8 noise=0.1 ! pythiapatch ! ... */
#include "core/synthetic/damage.h"
#include "core/synthetic/draw.h"
#include "core/synthetic/invent.h"
#include "plugins/base/stage.h"

enum { WORDING_AUTO, WORDING_TRAINING, WORDING_HELD_OUT };

typedef struct {
  PtStage parent;
  double noise, missing, events, past;
  char *phrases_path;
  int most_events, wording, seed;

  PtPhrases *phrases;
  int batches; /* so far without a ticket */
} PtSeriesPerturb;

#define FIELD(name) offsetof(PtSeriesPerturb, name)

static const PtProperty properties[] = {
    {"noise", PT_REAL, FIELD(noise), "0", "Noise added to the history, in deviations of it", 0, 100,
     NULL},
    {"missing", PT_REAL, FIELD(missing), "0",
     "The share of the history's values to remove; one always stays", 0, 1, NULL},
    {"events", PT_REAL, FIELD(events), "0", "The probability that a window gets invented events", 0,
     1, NULL},
    {"most-events", PT_INTEGER, FIELD(most_events), "2",
     "The most events in such a window; each after the first has a chance of 30%", 1, 1024, NULL},
    {"past", PT_REAL, FIELD(past), "0.15",
     "The share of events that start in the history, and so change it", 0, 1, NULL},
    {"phrases", PT_STRING, FIELD(phrases_path),
     .blurb = "A CSV file of kind,split,text that replaces the built-in phrases"},
    {"wording", PT_CHOICE, FIELD(wording),
     .blurb = "Which phrases to use; auto keeps the held-out ones for validation batches",
     .choices = "auto,training,held-out"},
    {"seed", PT_INTEGER, FIELD(seed), "42", "Decides every random choice, unless a ticket does", 0,
     G_MAXINT, NULL},
    {0},
};

static PtWording wording_for(const PtSeriesPerturb *self, gboolean validation) {
  gboolean held_out =
      self->wording == WORDING_AUTO ? validation : self->wording == WORDING_HELD_OUT;
  return held_out ? PT_WORDING_HELD_OUT : PT_WORDING_TRAINING;
}

static gboolean open_perturb(gpointer stage, GError **error) {
  PtSeriesPerturb *self = stage;
  self->phrases = pt_phrases_load(self->phrases_path, error);
  return self->phrases && pt_phrases_check(self->phrases, wording_for(self, FALSE), error) &&
         pt_phrases_check(self->phrases, wording_for(self, TRUE), error);
}

static void close_perturb(gpointer stage) {
  PtSeriesPerturb *self = stage;
  g_clear_pointer(&self->phrases, pt_phrases_free);
}

static void reset(gpointer stage) {
  PtSeriesPerturb *self = stage;
  self->batches = 0;
}

/* Each change to each window has a generator of its own, so that turning one change on leaves the
 * others as they were. */
static GRand *random_for(const PtTicket *ticket, const char *change, guint index) {
  g_autofree char *purpose = g_strdup_printf("seriesperturb %s", change);
  return pt_ticket_random(ticket, purpose, (int)index);
}

static void add_events(const PtSeriesPerturb *self, const PtTicket *ticket, guint index,
                       PtWindow *window) {
  g_autoptr(GRand) random = random_for(ticket, "events", index);
  PtInventor inventor = {self->phrases, wording_for(self, ticket->validation), self->past,
                         self->most_events};
  if (pt_draw_chance(random, self->events))
    pt_invent_events(&inventor, window, random);
}

static void damage(const PtSeriesPerturb *self, const PtTicket *ticket, guint index,
                   PtWindow *window) {
  g_autoptr(GRand) noise = random_for(ticket, "noise", index);
  g_autoptr(GRand) missing = random_for(ticket, "missing", index);
  for (int row = 0; row < window->n_rows; row++) {
    if (self->noise > 0)
      pt_damage_add_noise(window, row, self->noise, noise);
    if (self->missing > 0)
      pt_damage_remove(window, row, self->missing, missing);
  }
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  PtSeriesPerturb *self = stage;
  const GPtrArray *originals = pt_batch_get(batch, "windows");
  g_autoptr(PtTicket) ticket = pt_ticket_ref(pt_batch_get(batch, "ticket"));
  if (!ticket)
    ticket = pt_ticket_new(self->seed, FALSE, 0, self->batches++);
  g_autoptr(GPtrArray) windows = pt_windows_new();
  for (guint i = 0; i < originals->len; i++) {
    PtWindow *window = pt_window_copy(originals->pdata[i]);
    add_events(self, ticket, i, window);
    damage(self, ticket, i, window);
    g_ptr_array_add(windows, window);
  }
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
  return TRUE;
}

static const PtStageInfo info = {
    .title = "Time series perturbation",
    .description = "Adds invented events, noise and missing values to windows",
    .flow = PT_FLOW_FILTER,
    .reads = {{"windows", "serieswindow"}},
    .writes = "windows",
    .properties = properties,
    .open = open_perturb,
    .close = close_perturb,
    .reset = reset,
    .process = process,
};

PT_DEFINE_STAGE(PtSeriesPerturb, pt_series_perturb, info)
