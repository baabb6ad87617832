/* What the page shows of one target of one series. */
#pragma once

#include "core/live/arrival.h"
#include "core/series/forecast.h"

typedef struct {
  char *id, *target;
  double value; /* the newest, or NaN */
  /* The newest, on a window cut down to what a chart shows, whose outcome fills as samples come. */
  PtForecast *forecast;
  gsize bytes; /* roughly */

  GList age;            /* its link among the board's cards, least recently changed first */
  GSequenceIter *place; /* and its place in their alphabetical order */
} PtCard;

PtCard *pt_card_new(const char *id, const char *target);
void pt_card_free(PtCard *card);

void pt_card_set_forecast(PtCard *card, const PtForecast *forecast, int row);
void pt_card_observe(PtCard *card, const PtArrival *arrival);

/* Both write the members of a JSON object: for a row of the list, and for the chart. */
void pt_card_write_summary(const PtCard *card, GString *text);
void pt_card_write_detail(const PtCard *card, GString *text);
