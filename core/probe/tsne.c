#include "core/probe/tsne.h"

#include <math.h>

#define PERPLEXITY 30
#define SEARCH_STEPS 64

/* At first attraction is exaggerated, so that clusters form while they can still pass each other.
 */
#define EARLY_STEPS 250
#define STEPS 750
#define EXAGGERATION 12
#define FIRST_SPREAD 1e-4

/* Turns the squared distances from state `self` into the chance that each other state is its
 * neighbour, under the Gaussian that has `entropy`. */
static void choose_neighbours(double *row, int count, int self, double entropy) {
  double nearest = INFINITY, mean = 0;
  for (int j = 0; j < count; j++) {
    nearest = j == self ? nearest : MIN(nearest, row[j]);
    mean += row[j] / count;
  }
  g_autofree double *distances = g_new(double, count);
  for (int j = 0; j < count; j++)
    distances[j] = mean > 0 && j != self ? (row[j] - nearest) / mean : 0;
  double total = 0, low = -40, high = 40; /* of the logarithm of the precision */
  for (int step = 0; step < SEARCH_STEPS && high - low > 1e-6; step++) {
    double precision = exp((low + high) / 2);
    total = 0;
    for (int j = 0; j < count; j++)
      total += row[j] = j == self ? 0 : exp(-precision * distances[j]);
    *(log(total) + precision * pt_dot(row, distances, count) / total > entropy ? &low : &high) =
        (low + high) / 2;
  }
  for (int j = 0; j < count; j++)
    row[j] /= total;
}

/* [count, count]: the chance of each pair, below the diagonal. */
static PtDoubles *find_affinities(const PtDoubles *states, int count) {
  PtDoubles *pairs = pt_doubles_new(count, count);
  for (int i = 0; i < count; i++)
    for (int j = 0; j < i; j++)
      pt_doubles_row(pairs, i)[j] = pt_doubles_row(pairs, j)[i] = pt_squared_distance(
          pt_doubles_row(states, i), pt_doubles_row(states, j), states->columns);
  for (int i = 0; i < count; i++)
    choose_neighbours(pt_doubles_row(pairs, i), count, i, log(MIN(PERPLEXITY, count / 3.0)));
  for (int i = 0; i < count; i++)
    for (int j = 0; j < i; j++)
      pt_doubles_row(pairs, i)[j] =
          (pt_doubles_row(pairs, i)[j] + pt_doubles_row(pairs, j)[i]) / (2 * count);
  return pairs;
}

/* Of the divergence, for each coordinate. */
static PtDoubles *find_gradient(const PtDoubles *points, const PtDoubles *affinities,
                                double exaggeration) {
  PtDoubles *pull = pt_doubles_new(points->rows, 2);
  g_autoptr(PtDoubles) push = pt_doubles_new(points->rows, 2);
  double total = 0;
  for (int i = 0; i < points->rows; i++)
    for (int j = 0; j < i; j++) {
      const double *a = pt_doubles_row(points, i), *b = pt_doubles_row(points, j);
      double nearness = 1 / (1 + pt_squared_distance(a, b, 2));
      double affinity = pt_doubles_row(affinities, i)[j];
      total += 2 * nearness;
      for (int axis = 0; axis < 2; axis++) {
        double force = nearness * (a[axis] - b[axis]);
        pt_doubles_row(pull, i)[axis] += affinity * force;
        pt_doubles_row(pull, j)[axis] -= affinity * force;
        pt_doubles_row(push, i)[axis] += nearness * force;
        pt_doubles_row(push, j)[axis] -= nearness * force;
      }
    }
  for (int i = 0; i < 2 * points->rows; i++)
    pull->values[i] = 4 * (exaggeration * pull->values[i] - push->values[i] / total);
  return pull;
}

/* Descent with momentum, and a gain for each coordinate that grows while it keeps its direction. */
static void descend(PtDoubles *points, const PtDoubles *affinities, int steps, double exaggeration,
                    double momentum) {
  int count = 2 * points->rows;
  double rate = MAX(points->rows / (4.0 * EXAGGERATION), 50);
  g_autofree double *velocities = g_new0(double, count), *gains = g_new0(double, count);
  for (int step = 0; step < steps; step++) {
    g_autoptr(PtDoubles) gradient = find_gradient(points, affinities, exaggeration);
    for (int i = 0; i < count; i++) {
      gains[i] = step == 0                                 ? 1
                 : velocities[i] * gradient->values[i] < 0 ? gains[i] + 0.2
                                                           : MAX(0.8 * gains[i], 0.01);
      velocities[i] = momentum * velocities[i] - rate * gains[i] * gradient->values[i];
      points->values[i] += velocities[i];
    }
  }
}

void pt_tsne(PtDoubles *points, const PtDoubles *states) {
  int count = points->rows;
  double squares = pt_dot(points->values, points->values, 2 * count);
  if (count < 4 || squares == 0)
    return;
  for (int i = 0; i < 2 * count; i++)
    points->values[i] *= FIRST_SPREAD / sqrt(squares / count);
  g_autoptr(PtDoubles) affinities = find_affinities(states, count);
  descend(points, affinities, EARLY_STEPS, EXAGGERATION, 0.5);
  descend(points, affinities, STEPS - EARLY_STEPS, 1, 0.8);
}
