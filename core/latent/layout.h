/* Windows as runs of the rows of one table, which has a row for each step and a column for each
 * channel. Windows that overlap share their rows, so a point-wise encoder sees each only once. */
#pragma once

#include "core/latent/channels.h"

#define PT_CALENDAR_WIDTH 4

typedef struct {
  PtChannels *channels;
  PtTensor *observations; /* [steps, channels], z-scored, with missing values filled in */
  PtTensor *truth;        /* the same with NaN for those */
  PtTensor *calendar;     /* [steps, 4]: hour, weekday, day of month and of year, within +-0.5 */
  GArray *starts;         /* int: the first row of each window; in training, its outcome follows */
  int context;
} PtLayout;

PT_DECLARE_SHARED(PtLayout, pt_layout)

typedef enum { PT_FILL_LAST, PT_FILL_MEAN } PtFill;

/* The last `context` steps of each window's history or, if that is 0, all of them. */
PtLayout *pt_layout_new(PtDevice *device, const PtChannels *channels, const GPtrArray *windows,
                        int context, PtFill fill, GError **error);

/* Other windows in the same table. With `compact`, it keeps only their rows. */
PtLayout *pt_layout_slice(const PtLayout *whole, const PtSlices *slices, gboolean compact);

/* [windows * horizon, columns]: the rows of `table` that follow each window's history. */
PtTensor *pt_layout_outcomes(const PtLayout *layout, const PtTensor *table);
