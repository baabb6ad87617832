/* Noise and missing values in one row of a window's history. */
#pragma once

#include "core/series/window.h"

/* Adds normal noise of `deviations` times the row's own deviation. */
void pt_damage_add_noise(PtWindow *window, int row, double deviations, GRand *random);

/* Removes `share` of the row's values, but never the only one left. */
void pt_damage_remove(PtWindow *window, int row, double share, GRand *random);
