/* Other ways to show a window to a quantile model. Their forecasts, once turned back and averaged,
 * err less than one pass does. */
#pragma once

typedef enum {
  PT_VIEW_MIRROR = 1 << 0,     /* every value is negated */
  PT_VIEW_STRETCH = 1 << 1,    /* every step is repeated PT_STRETCH times */
  PT_VIEW_DIFFERENCE = 1 << 2, /* the targets are their changes from step to step */
  PT_VIEW_SNAP = 1 << 3,       /* not a pass: a history of whole numbers gets whole quantiles */
  PT_VIEW_ALL = (1 << 4) - 1,
} PtViewKind;

#define PT_STRETCH 4
