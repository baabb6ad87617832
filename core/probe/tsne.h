/* Exact t-SNE (van der Maaten and Hinton, 2008) at a perplexity of 30. It draws nothing at random,
 * and takes time and memory in the square of the number of states. */
#pragma once

#include "core/probe/doubles.h"

/* Moves `points` [n, 2], which start as a projection of the first n `states`, until neighbours
 * among those are neighbours in the plane. */
void pt_tsne(PtDoubles *points, const PtDoubles *states);
