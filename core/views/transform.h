/* The window that a model sees in one view. */
#pragma once

#include "core/series/window.h"
#include "core/views/kinds.h"

/* The last `length` steps of `window` in the view of `kinds`, a set of PtViewKind. The window must
 * have no events and no gap, and the view has no outcome. */
PtWindow *pt_window_transform(const PtWindow *window, int length, guint kinds);
