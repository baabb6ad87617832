/* What a cut needs to know of all the history before it, found once. For frame.c only. */
#pragma once

#include "core/series/frame.h"

/* Fills in the frame's `debuts`, and each series' `first_negative` and `clock`. */
void pt_index_frame(PtFrame *frame, const PtFrameOptions *options);
