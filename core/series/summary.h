/* Telling the user how a frame was understood. */
#pragma once

#include "core/series/frame.h"

/* One line. The names of the targets follow `task`. */
char *pt_frame_describe(const PtFrame *frame, const char *task);
