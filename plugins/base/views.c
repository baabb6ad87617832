#include "plugins/base/views.h"

#include "plugins/base/stage.h"

#define VIEWS_QUESTION "pythia-views"

PtViewOffer *pt_view_offer(const GstStructure *question) {
  PtViewOffer *offer = NULL;
  if (gst_structure_has_name(question, VIEWS_QUESTION))
    gst_structure_get(question, "offer", G_TYPE_POINTER, &offer, NULL);
  return offer;
}

gboolean pt_view_offer_ask(gpointer stage, PtViewOffer *offer) {
  *offer = (PtViewOffer){0};
  g_autoptr(GstStructure) question =
      gst_structure_new(VIEWS_QUESTION, "offer", G_TYPE_POINTER, offer, NULL);
  return pt_stage_ask(stage, &question);
}

static void pass_clear(PtPass *pass) {
  gst_buffer_unref(pass->origin);
  pt_views_unref(pass->views);
}

PT_DEFINE_SHARED(PtPass, pt_pass, pass_clear)

static PtFinish *finish_copy(PtFinish *finish) {
  g_array_ref((GArray *)finish->levels);
  return g_memdup2(finish, sizeof *finish);
}

static void finish_free(PtFinish *finish) {
  g_array_unref((GArray *)finish->levels);
  g_free(finish);
}

G_DEFINE_BOXED_TYPE(PtFinish, pt_finish, finish_copy, finish_free)

void pt_batch_set_forecasts(GstBuffer *batch, GPtrArray *own, const PtFinish *finish) {
  if (pt_batch_get(batch, "views")) {
    pt_batch_set(batch, "forecasts", G_TYPE_PTR_ARRAY, own);
    pt_batch_set(batch, "finish", pt_finish_get_type(), finish);
    return;
  }
  g_autoptr(GPtrArray) forecasts = pt_forecasts_new();
  for (guint i = 0; i < own->len; i++)
    g_ptr_array_add(forecasts, pt_forecast_finish(own->pdata[i], finish));
  pt_batch_set(batch, "forecasts", G_TYPE_PTR_ARRAY, forecasts);
}
