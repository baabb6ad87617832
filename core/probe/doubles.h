/* A matrix in double precision on the host, row by row. */
#pragma once

#include "core/common.h"

typedef struct {
  int rows, columns;
  double values[];
} PtDoubles;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtDoubles, g_free)

/* Of zeros. */
static inline PtDoubles *pt_doubles_new(int rows, int columns) {
  PtDoubles *matrix = g_malloc0(sizeof(PtDoubles) + sizeof(double) * rows * columns);
  matrix->rows = rows;
  matrix->columns = columns;
  return matrix;
}

static inline double *pt_doubles_row(const PtDoubles *matrix, int row) {
  return (double *)matrix->values + (gsize)row * matrix->columns;
}

static inline double pt_dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

static inline double pt_squared_distance(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}
