/* The vectors of the texts in a batch. */
#pragma once

#include "core/series/window.h"

typedef struct {
  int width;
  GHashTable *vectors; /* text -> GBytes of `width` floats */
} PtTexts;

PT_DECLARE_SHARED(PtTexts, pt_texts)

PtTexts *pt_texts_new(int width);

/* NULL for a text that was not embedded. Such an event or description must have no effect. */
const float *pt_texts_find(const PtTexts *texts, const char *text);

/* Such as "Sampled every 15 minutes." */
char *pt_window_describe_frequency(const PtWindow *window);

/* For a message: in quotes, on one line, and cut to `longest` characters. */
char *pt_quote_text(const char *text, int longest);
