/* What the eigenvalues and eigenvectors of a covariance say. `shares` is one with a trace of 1. */
#pragma once

#include "core/probe/doubles.h"

/* The exponential of the entropy of the eigenvalues. It overwrites `shares`. */
double pt_effective_rank(PtDoubles *shares);

/* [count, width]: the directions of most variance, as unit vectors, or zeros where none is left. */
PtDoubles *pt_principal_axes(const PtDoubles *shares, int count);
