/* What a user's file leaves open, and must not be guessed. */
#pragma once

#include "core/series/frame.h"

/* Fails, naming the option that settles it, if times repeat beside a column that may tell series
 * apart, or if the rows of small counts may have been left out where they were zero. */
gboolean pt_frame_check_doubts(const PtFrame *frame, const PtFrameOptions *options, GError **error);
