/* seriesviews: shows each window to the model in several views, for forecastblend to merge.
 *
 *   ... ! serieswindow ! seriesviews quality=best ! pythiaforecast ! forecastblend ! ...
 *
 * A batch's views leave in passes of the size that suits the model. The model is asked before every
 * batch, since it may have been replaced. With no view to make, the batch goes on as it is. */
#include "plugins/base/limits.h"
#include "plugins/base/stage.h"
#include "plugins/base/views.h"

enum { QUALITY_AUTO, QUALITY_FAST, QUALITY_BEST };
enum { OFF, ON, BY_QUALITY };

/* In the order of PtViewKind's bits. */
enum { MIRROR, STRETCH, DIFFERENCE, SNAP, N_SWITCHES };

typedef struct {
  PtStage parent;
  int switches[N_SWITCHES], quality;
  gboolean noted_events;
} PtSeriesViews;

#define SWITCH(name, index, help)                                         \
  [index] = {name,   PT_CHOICE, offsetof(PtSeriesViews, switches[index]), \
             "auto", help,      .choices = "false,true,auto"}

static const PtProperty properties[] = {
    SWITCH("mirror", MIRROR, "Also forecast the negated series"),
    SWITCH("stretch", STRETCH, "Forecast a short history with each step repeated four times"),
    SWITCH("difference", DIFFERENCE,
           "Also forecast the changes of a series that trends; auto needs steps of a day or more"),
    SWITCH("snap", SNAP, "Give whole numbers for a history of whole numbers"),
    {"quality", PT_CHOICE, offsetof(PtSeriesViews, quality),
     .blurb = "For the views left at auto: the model's default, none, or all that suit the model",
     .choices = "auto,fast,best"},
    {0},
};

static void reset(gpointer stage) {
  ((PtSeriesViews *)stage)->noted_events = FALSE;
}

static gboolean begin(gpointer stage, GError **error) {
  PtSeriesViews *self = stage;
  PtViewOffer offer;
  if (!pt_view_offer_ask(self, &offer))
    return pt_fail(error, PT_ERROR_PIPELINE, "seriesviews needs forecastblend after the model");
  for (int i = 0; i < N_SWITCHES; i++)
    if (self->switches[i] == ON && !(offer.possible >> i & 1))
      return pt_fail(error, PT_ERROR_SETTING,
                     "this model, as it is set, cannot take the view \"%s\"; leave that at auto",
                     properties[i].name);
  if (self->quality == QUALITY_BEST && !(offer.suited & offer.possible & ~PT_VIEW_SNAP))
    pt_post_note(self, "no view suits this forecast, so the best quality is one pass");
  return TRUE;
}

static guint choose_kinds(const PtSeriesViews *self, const PtViewOffer *offer) {
  guint kinds = self->quality == QUALITY_AUTO   ? offer->usual
                : self->quality == QUALITY_BEST ? offer->suited
                                                : 0;
  for (int i = 0; i < N_SWITCHES; i++)
    if (self->switches[i] != BY_QUALITY)
      kinds = self->switches[i] == ON ? kinds | 1U << i : kinds & ~(1U << i);
  return kinds & offer->possible;
}

static void note_events(PtSeriesViews *self, const GPtrArray *windows) {
  for (guint i = 0; i < windows->len && !self->noted_events; i++) {
    self->noted_events = ((const PtWindow *)windows->pdata[i])->events->len > 0;
    if (self->noted_events)
      pt_post_note(self, "a series with events is forecast in one pass, since they would not "
                         "describe its other views");
  }
}

/* Windows that inform each other must be of one view, and all there. */
static guint end_of_pass(const PtViews *views, guint first, const PtLimits *limits) {
  guint end = first;
  for (gint64 tokens = 0; end < views->views->len; end++) {
    const PtView *view = pt_views_at(views, end);
    if (views->rules.together ? view->kinds != pt_views_at(views, first)->kinds
                              : tokens >= limits->tokens)
      break;
    tokens += pt_limits_tokens(limits, view->window);
  }
  return end;
}

static gboolean push_pass(PtSeriesViews *self, GstBuffer *origin, const PtViews *views, guint first,
                          guint end) {
  g_autoptr(PtPass) pass = g_atomic_rc_box_new(PtPass);
  *pass = (PtPass){gst_buffer_ref(origin), pt_views_ref(views), first, end};
  g_autoptr(GPtrArray) windows = pt_windows_new();
  for (guint i = first; i < end; i++)
    g_ptr_array_add(windows, pt_window_ref(pt_views_at(views, i)->window));
  GstBuffer *batch = gst_buffer_copy(origin);
  pt_batch_set(batch, "windows", G_TYPE_PTR_ARRAY, windows);
  pt_batch_set(batch, "views", pt_pass_get_type(), pass);
  pt_stage_count(self, "views_total", windows->len);
  pt_stage_count(self, "passes_total", 1);
  return pt_stage_push(self, batch);
}

static gboolean push_views(PtSeriesViews *self, GstBuffer *batch) {
  const GPtrArray *windows = pt_batch_get(batch, "windows");
  PtViewOffer offer = {0};
  if (windows->len > 0)
    pt_view_offer_ask(self, &offer);
  guint kinds = choose_kinds(self, &offer);
  if (!kinds)
    return pt_stage_push(self, gst_buffer_ref(batch));

  PtLimits limits = pt_limits_ask(self);
  g_autoptr(PtViews) views =
      pt_views_new(windows, &(PtViewRules){kinds, self->switches[DIFFERENCE] == ON, offer.together,
                                           limits.context, limits.reach});
  if (kinds & ~PT_VIEW_SNAP)
    note_events(self, windows);
  for (guint first = 0, end; first < views->views->len; first = end) {
    end = end_of_pass(views, first, &limits);
    if (!push_pass(self, batch, views, first, end))
      return FALSE;
  }
  return TRUE;
}

/* A model is replaced only under its stream lock, so the one that is asked gets every pass. */
static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  if (pt_batch_get(batch, "views"))
    return pt_fail(error, PT_ERROR_PIPELINE, "one seriesviews makes every view; remove the second");
  g_autoptr(GstPad) source = gst_element_get_static_pad(stage, "src");
  g_autoptr(GstPad) model = gst_pad_get_peer(source);
  G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker =
      model ? g_rec_mutex_locker_new(GST_PAD_GET_STREAM_LOCK(model)) : NULL;
  return push_views(stage, batch);
}

static const PtStageInfo info = {
    .title = "Views of windows",
    .description = "Mirrors, stretches and differences windows, for forecastblend to merge",
    .flow = PT_FLOW_REGROUP,
    .reads = {{"windows", "serieswindow"}},
    .writes = "windows,views",
    .properties = properties,
    .reset = reset,
    .begin = begin,
    .process = process,
};

PT_DEFINE_STAGE(PtSeriesViews, pt_series_views, info)
