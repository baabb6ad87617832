/* Comparisons for sorting. */
#pragma once

#include <string.h>

/* Ascending, for doubles or for structs that start with one. */
static inline int pt_compare_doubles(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

/* For an array of strings, byte by byte. */
static inline int pt_compare_strings(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}
