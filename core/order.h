/* Comparisons for sorting. */
#pragma once

/* Ascending, for doubles or for structs that start with one. */
static inline int pt_compare_doubles(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}
