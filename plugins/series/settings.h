/* What the elements that read a user's series have in common: properties, and what they ask of the
 * model downstream. */
#pragma once

#include "core/series/annotations.h"
#include "plugins/base/limits.h"
#include "plugins/base/stage.h"

typedef struct {
  char *target, *covariates, *known, *horizon, *context, *frequency, *timezone, *counters;
  int aggregate, gaps;
  PtAnnotationOptions annotations;
} PtSeriesSettings;

/* clang-format off */

/* For a struct with PtSeriesSettings in `settings`. Each element has its own default horizon. */
#define PT_SERIES_PROPERTIES(Type, default_horizon) \
  {"target", PT_STRING, offsetof(Type, settings.target), \
   .blurb = "The columns to forecast, as a,b; by default, every measured column"}, \
  {"covariates", PT_STRING, offsetof(Type, settings.covariates), \
   .blurb = "The columns whose past informs the forecast, or none; by default, the rest"}, \
  {"known", PT_STRING, offsetof(Type, settings.known), \
   .blurb = "The covariates that are known ahead; trailing rows without targets are their future"}, \
  {"horizon", PT_STRING, offsetof(Type, settings.horizon), default_horizon, \
   .blurb = "How far to forecast, in steps or as a duration such as 2d; if unset, one season"}, \
  {"context", PT_STRING, offsetof(Type, settings.context), \
   .blurb = "How much history to use, in steps or as a duration; by default, up to 2880 steps"}, \
  {"freq", PT_STRING, offsetof(Type, settings.frequency), \
   .blurb = "The step, such as 15min, 1d or 1mo, or rows to ignore times; by default, inferred"}, \
  {"timezone", PT_STRING, offsetof(Type, settings.timezone), \
   .blurb = "The zone of times without an offset, and of the calendar, such as Europe/Berlin"}, \
  {"aggregate", PT_CHOICE, offsetof(Type, settings.aggregate), "auto", \
   .blurb = "What the readings of one step become; auto is their mean, or a counter's last", \
   .choices = PT_AGGREGATE_CHOICES}, \
  {"gaps", PT_CHOICE, offsetof(Type, settings.gaps), "auto", \
   .blurb = "What a step without a row is; auto holds irregular readings, and else is missing", \
   .choices = PT_GAPS_CHOICES}, \
  {"counters", PT_STRING, offsetof(Type, settings.counters), "auto", \
   .blurb = "The targets to forecast through their increments: a,b, none, or those that only rise"}, \
  {"events", PT_STRING, offsetof(Type, settings.annotations.events), \
   .blurb = "A CSV file with the column text and any of id, timestamp, start, end and value"}, \
  {"entities", PT_STRING, offsetof(Type, settings.annotations.entities), \
   .blurb = "A CSV file with the columns id and description"}, \
  {"max-events", PT_INTEGER, offsetof(Type, settings.annotations.max_events), "64", \
   "The most events in a window: those scheduled in its horizon, then the newest", 0, 100000, NULL}

/* clang-format on */

/* The options borrow the settings' strings. */
gboolean pt_series_settings_parse(const PtSeriesSettings *settings, PtFrameOptions *options,
                                  GError **error);

/* pt_limits_ask(), which also puts the model's limits in `options`. */
PtLimits pt_ask_limits(gpointer stage, PtFrameOptions *options);

/* The same, with a budget of `batch_size` rows unless that is 0. */
PtLimits pt_ask_batch_limits(gpointer stage, PtFrameOptions *options, int batch_size);

/* Fails if there are events, and no stage downstream reads them. `annotations` may be NULL. */
gboolean pt_check_events_are_read(gpointer stage, const PtAnnotations *annotations, GError **error);
