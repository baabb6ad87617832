#include "core/probe/eigen.h"

#include <float.h>
#include <math.h>

/* A share of the variance that is only rounding. */
#define NOTHING 1e-14
#define HALVINGS 48

/* Two axes of nearly equal variance settle slowly, but their plane does not. */
#define MOST_ITERATIONS 500
#define SETTLED 1e-18

/* Scales `vector` to length 1, or to zeros if it has none to speak of. */
static void normalise(double *vector, int count) {
  double length = sqrt(pt_dot(vector, vector, count));
  for (int i = 0; i < count; i++)
    vector[i] = length > NOTHING ? vector[i] / length : 0;
}

/* A Householder reflection of the rows and columns after `k`, which leaves row k one value beside
 * its diagonal. Returns that value's square. `room` is as long as a row. */
static double reflect(PtDoubles *matrix, int k, double *room) {
  int first = k + 1, count = matrix->columns - first;
  double *v = pt_doubles_row(matrix, k) + first, square = pt_dot(v, v, count);
  v[0] += copysign(sqrt(square), v[0]);
  normalise(v, count);
  for (int i = 0; i < count; i++)
    room[i] = 2 * pt_dot(pt_doubles_row(matrix, first + i) + first, v, count);
  double along = pt_dot(room, v, count);
  for (int i = 0; i < count; i++)
    room[i] -= along * v[i];
  for (int i = 0; i < count; i++) {
    double *restrict row = pt_doubles_row(matrix, first + i) + first;
    for (int j = 0; j < count; j++)
      row[j] -= v[i] * room[j] + room[i] * v[j];
  }
  return square;
}

/* Sturm's count for a tridiagonal matrix, with `squares` of the values left of its diagonal. */
static int count_below(const double *diagonal, const double *squares, int count, double bound) {
  int below = 0;
  double pivot = 1;
  for (int i = 0; i < count; i++) {
    pivot = diagonal[i] - bound - squares[i] / pivot;
    pivot = pivot == 0 ? -DBL_MIN : pivot;
    below += pivot < 0;
  }
  return below;
}

double pt_effective_rank(PtDoubles *shares) {
  int count = shares->rows;
  g_autofree double *diagonal = g_new(double, count), *squares = g_new0(double, count),
                    *room = g_new(double, count);
  for (int k = 0; k < count; k++) {
    diagonal[k] = pt_doubles_row(shares, k)[k];
    if (k + 1 < count)
      squares[k + 1] = reflect(shares, k, room);
  }
  double entropy = 0;
  for (int k = count_below(diagonal, squares, count, NOTHING); k < count; k++) {
    double share = 0.5;
    for (int halving = 2; halving < HALVINGS; halving++)
      share += ldexp(count_below(diagonal, squares, count, share) > k ? -1 : 1, -halving);
    entropy -= share * log(share);
  }
  return exp(entropy);
}

/* Power iteration, kept at right angles to the axes before this one. */
static void find_axis(const PtDoubles *shares, PtDoubles *axes, int index) {
  int width = shares->columns;
  double *axis = pt_doubles_row(axes, index), change = 1;
  g_autofree double *next = g_new(double, width);
  for (int i = 0; i < width; i++)
    axis[i] = sin((index + 1.0) * (i + 1) * (i + 1));
  for (int iteration = 0; iteration < MOST_ITERATIONS && change > SETTLED; iteration++) {
    for (int i = 0; i < width; i++)
      next[i] = pt_dot(pt_doubles_row(shares, i), axis, width);
    for (int other = 0; other < index; other++) {
      double along = pt_dot(next, pt_doubles_row(axes, other), width);
      for (int i = 0; i < width; i++)
        next[i] -= along * pt_doubles_row(axes, other)[i];
    }
    normalise(next, width);
    change = pt_squared_distance(next, axis, width);
    memcpy(axis, next, width * sizeof(double));
  }
}

PtDoubles *pt_principal_axes(const PtDoubles *shares, int count) {
  PtDoubles *axes = pt_doubles_new(count, shares->columns);
  for (int index = 0; index < count; index++)
    find_axis(shares, axes, index);
  return axes;
}
