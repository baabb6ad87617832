#include "core/probe/probe.h"

#include "core/probe/eigen.h"
#include "core/probe/moments.h"
#include "core/probe/spectrum.h"
#include "core/probe/tsne.h"

#include <float.h>
#include <math.h>

/* A shorter state counts as this long in a cosine, as in LatentTSF's Align loss. */
#define LEAST_LENGTH 1e-8

typedef struct {
  const char *name;
  PtColumnSpan span; /* in the moments */
  double *latest;
  double distances, cosines; /* summed over `pairs` */
  PtSpectrum *spectrum;
  PtDoubles *kept; /* has room for `points` rows */
} Sequence;

struct PtProbe {
  Sequence sequences[2];
  int count, points, steps;
  PtMoments *moments; /* NULL before the first states */
  double pairs;
  GArray *joined; /* gboolean, for each state that is kept */
};

PtProbe *pt_probe_new(const char *const *names, int count, int points) {
  PtProbe *self = g_new(PtProbe, 1);
  *self = (PtProbe){
      .count = count, .points = points, .joined = g_array_new(FALSE, FALSE, sizeof(gboolean))};
  for (int i = 0; i < count; i++)
    self->sequences[i].name = g_intern_string(names[i]);
  return self;
}

void pt_probe_free(PtProbe *self) {
  for (int i = 0; i < self->count; i++) {
    g_free(self->sequences[i].latest);
    g_clear_pointer(&self->sequences[i].spectrum, pt_spectrum_free);
    g_free(self->sequences[i].kept);
  }
  g_clear_pointer(&self->moments, pt_moments_free);
  g_array_unref(self->joined);
  g_free(self);
}

/* The first states settle the widths, and their longest strand the spectrum's segment. */
static gboolean start(PtProbe *self, const PtTimeline *timeline, PtDoubles *const *states,
                      GError **error) {
  int longest = 0, width = 0;
  for (guint i = 0; i < timeline->strands->len; i++)
    longest = MAX(longest, g_array_index(timeline->strands, PtStrand, i).count);
  for (int i = 0; i < self->count; width += states[i++]->columns)
    self->sequences[i].span = (PtColumnSpan){width, states[i]->columns};
  if (width > PT_PROBE_MAX_WIDTH)
    return pt_fail(error, PT_ERROR_INPUT,
                   "the states to compare have %d columns in all, past the limit of %d; probe "
                   "fewer, or set against=none",
                   width, PT_PROBE_MAX_WIDTH);
  for (int i = 0; i < self->count; i++) {
    self->sequences[i].latest = g_new0(double, states[i]->columns);
    self->sequences[i].spectrum = pt_spectrum_new(longest);
    self->sequences[i].kept = pt_doubles_new(self->points, states[i]->columns);
  }
  self->moments = pt_moments_new(width);
  self->steps = timeline->steps;
  return TRUE;
}

static gboolean check_states(const Sequence *sequence, const PtDoubles *states, GError **error) {
  if (states->columns != sequence->span.count)
    return pt_fail(error, PT_ERROR_INPUT,
                   "`%s` had %d columns and now has %d; probe one model and dataset at a time",
                   sequence->name, sequence->span.count, states->columns);
  for (gsize i = 0; i < (gsize)states->rows * states->columns; i++)
    if (!(fabs(states->values[i]) <= FLT_MAX))
      return pt_fail(error, PT_ERROR_INPUT, "`%s` holds %g, which cannot be measured",
                     sequence->name, states->values[i]);
  return TRUE;
}

static double length_of(const double *state, int width) {
  return MAX(sqrt(pt_dot(state, state, width)), LEAST_LENGTH);
}

static void add_state(PtProbe *self, PtDoubles *const *states, int row, gboolean joined) {
  gboolean keep = (int)self->joined->len < self->points;
  for (int i = 0; i < self->count; i++) {
    Sequence *sequence = self->sequences + i;
    const double *state = pt_doubles_row(states[i], row), *before = sequence->latest;
    int width = sequence->span.count;
    if (joined) {
      sequence->distances += sqrt(pt_squared_distance(state, before, width));
      sequence->cosines +=
          pt_dot(state, before, width) / length_of(state, width) / length_of(before, width);
    }
    memcpy(sequence->latest, state, width * sizeof(double));
    if (keep)
      memcpy(pt_doubles_row(sequence->kept, (int)self->joined->len), state, width * sizeof(double));
  }
  self->pairs += joined;
  if (keep)
    g_array_append_val(self->joined, joined);
}

gboolean pt_probe_add(PtProbe *self, const PtTimeline *timeline, PtDoubles *const *states,
                      GError **error) {
  if (timeline->count == 0)
    return TRUE;
  if (!self->moments && !start(self, timeline, states, error))
    return FALSE;
  for (int i = 0; i < self->count; i++)
    if (!check_states(self->sequences + i, states[i], error))
      return FALSE;
  pt_moments_add(self->moments, states, self->count);
  int first = 0;
  for (guint s = 0; s < timeline->strands->len; s++) {
    PtStrand strand = g_array_index(timeline->strands, PtStrand, s);
    for (int i = 0; i < strand.count; i++)
      add_state(self, states, first + i, i > 0 || strand.continues);
    for (int i = 0; i < self->count; i++)
      pt_spectrum_add(self->sequences[i].spectrum, states[i], first, strand.count);
    first += strand.count;
  }
  return TRUE;
}

/* The kept states along the two principal axes of all states. `shares` may be NULL. */
static PtDoubles *project(const PtProbe *self, const Sequence *sequence, const PtDoubles *shares) {
  PtDoubles *points = pt_doubles_new((int)self->joined->len, 2);
  g_autoptr(PtDoubles) axes = shares && points->rows ? pt_principal_axes(shares, 2) : NULL;
  for (int axis = 0; axes && axis < 2; axis++) {
    const double *direction = pt_doubles_row(axes, axis);
    double centre = pt_dot(self->moments->mean + sequence->span.first, direction, axes->columns);
    for (int i = 0; i < points->rows; i++)
      pt_doubles_row(points, i)[axis] =
          pt_dot(pt_doubles_row(sequence->kept, i), direction, axes->columns) - centre;
  }
  return points;
}

static PtTraits find_traits(const PtProbe *self, const Sequence *sequence,
                            PtProjection projection) {
  g_autoptr(PtDoubles) shares = pt_moments_shares(self->moments, sequence->span);
  PtTraits traits = {
      .name = sequence->name,
      .width = sequence->span.count,
      .distance = self->pairs > 0 ? sequence->distances / self->pairs : NAN,
      .ttc = self->pairs > 0 ? sequence->cosines / self->pairs : NAN,
      .spectrum = pt_spectrum_read(sequence->spectrum),
      .trajectory = project(self, sequence, shares),
  };
  traits.rank = shares ? pt_effective_rank(shares) : NAN;
  for (int i = 0; i < traits.spectrum->rows; i++)
    pt_doubles_row(traits.spectrum, i)[0] *= self->steps;
  traits.n_peaks = pt_spectrum_find_peaks(traits.spectrum, traits.peaks, PT_PROBE_PEAKS);
  if (projection == PT_PROJECTION_TSNE)
    pt_tsne(traits.trajectory, sequence->kept);
  return traits;
}

PtFindings *pt_probe_findings(const PtProbe *self, PtProjection projection) {
  if (!self->moments)
    return NULL;
  const Sequence *sequences = self->sequences;
  PtFindings *findings = g_new(PtFindings, 1);
  *findings = (PtFindings){
      .states = self->moments->count,
      .steps = self->steps,
      .count = self->count,
      .cka = self->count == 2 ? pt_moments_cka(self->moments, sequences[0].span, sequences[1].span)
                              : NAN,
      .projection = projection,
      .joined = g_memdup2(self->joined->data, self->joined->len * sizeof(gboolean)),
  };
  for (int i = 0; i < self->count; i++)
    findings->of[i] = find_traits(self, sequences + i, projection);
  return findings;
}

void pt_findings_free(PtFindings *findings) {
  for (int i = 0; i < findings->count; i++) {
    g_free(findings->of[i].spectrum);
    g_free(findings->of[i].trajectory);
  }
  g_free(findings->joined);
  g_free(findings);
}
