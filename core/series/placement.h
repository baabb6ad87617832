/* Putting the series of a frame on their grids. For frame.c only. */
#pragma once

#include "core/series/frame.h"

/* Gives each series its grid, and each of its samples a cell, in time order. */
gboolean pt_place_series(PtFrame *frame, const PtFrameOptions *options, GError **error);
