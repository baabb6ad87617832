#include "plugins/series/settings.h"

gboolean pt_series_settings_parse(const PtSeriesSettings *settings, PtFrameOptions *options,
                                  GError **error) {
  options->columns = (PtColumnOptions){settings->target, settings->covariates, settings->known,
                                       settings->counters};
  options->fold = (PtFoldRule){.aggregate = settings->aggregate, .gaps = settings->gaps};
  options->zone = settings->timezone ? pt_zone_find(settings->timezone, error) : NULL;
  if (settings->timezone && !options->zone)
    return FALSE;
  return pt_frame_options_set_frequency(options, settings->frequency, error) &&
         pt_span_parse(settings->horizon, "horizon", &options->horizon, error) &&
         pt_span_parse(settings->context, "context", &options->context, error);
}

static void default_to(PtSpan *span, int steps) {
  if (!span->steps && !span->duration.count)
    span->steps = steps;
}

PtLimits pt_ask_limits(gpointer stage, PtFrameOptions *options) {
  PtLimits limits = pt_limits_ask(stage);
  options->max_context = limits.context;
  options->reach = limits.reach;
  if (limits.fixed_lengths) {
    default_to(&options->context, limits.context);
    default_to(&options->horizon, limits.reach);
  }
  return limits;
}

PtLimits pt_ask_batch_limits(gpointer stage, PtFrameOptions *options, int batch_size) {
  PtLimits limits = pt_ask_limits(stage, options);
  limits.rows = batch_size ? batch_size : limits.rows;
  limits.tokens = batch_size ? G_MAXINT : limits.tokens;
  return limits;
}

gboolean pt_check_events_are_read(gpointer stage, const PtAnnotations *annotations,
                                  GError **error) {
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_EVENTS_QUESTION);
  return !annotations || !annotations->events || pt_stage_ask(stage, &question) ||
         pt_fail(error, PT_ERROR_MODEL,
                 "this model cannot read events, so %s would change nothing; `pythia train "
                 "finetune` makes one that can",
                 annotations->source);
}
