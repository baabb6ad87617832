/* Putting the series of a frame on their grids. */
#pragma once

#include "core/series/frame.h"

/* The grid that `options` make of some distinct, ascending PtTime. `own` gets their own pace.
 * `usual` is as for pt_pace_find(). */
PtGrid pt_choose_grid(const GArray *times, const PtPace *usual, const PtFrameOptions *options,
                      PtPace *own);

/* Gives each series its grid, and each of its samples a cell, in time order. */
gboolean pt_place_series(PtFrame *frame, const PtFrameOptions *options, GError **error);
