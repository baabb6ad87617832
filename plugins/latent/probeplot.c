#include "plugins/latent/probeplot.h"

#include "plugins/chart/chart.h"

#include <math.h>

#define WIDTH 1100
#define HEIGHT 860

/* From 0 to 1 it grows lighter, so that it reads in grey too. */
static PtColour colour_of_time(double time, double alpha) {
  static const double stops[][3] = {
      {0.25, 0.08, 0.45}, {0.15, 0.42, 0.7}, {0.15, 0.68, 0.55}, {0.92, 0.75, 0.1}};
  double place = time * (G_N_ELEMENTS(stops) - 1);
  int stop = MIN((int)place, (int)G_N_ELEMENTS(stops) - 2);
  double mixed[3];
  for (int i = 0; i < 3; i++)
    mixed[i] = stops[stop][i] + (place - stop) * (stops[stop + 1][i] - stops[stop][i]);
  return (PtColour){mixed[0], mixed[1], mixed[2], alpha};
}

static PtPoint point_at(const PtDoubles *points, int row) {
  return (PtPoint){pt_doubles_row(points, row)[0], pt_doubles_row(points, row)[1]};
}

static void draw_trajectory(PtChart chart, const PtFindings *findings, const PtTraits *traits) {
  const PtDoubles *points = traits->trajectory;
  PtRange x = PT_EMPTY_RANGE, y = PT_EMPTY_RANGE;
  for (int i = 0; i < points->rows; i++) {
    pt_range_include(&x, point_at(points, i).x);
    pt_range_include(&y, point_at(points, i).y);
  }
  g_autofree char *title =
      g_strdup_printf("%s: %s of %d states", traits->name,
                      findings->projection == PT_PROJECTION_PCA ? "PCA" : "t-SNE", points->rows);
  pt_chart_plane(&chart, title, x, y);
  pt_chart_legend(&chart, "last", colour_of_time(1, 1), TRUE);
  pt_chart_legend(&chart, "first", colour_of_time(0, 1), TRUE);
  double last = MAX(points->rows - 1, 1);
  for (int i = 1; i < points->rows; i++)
    if (findings->joined[i])
      pt_chart_join(&chart, point_at(points, i - 1), point_at(points, i),
                    colour_of_time(i / last, 0.25), 0.8);
  for (int i = 0; i < points->rows; i++)
    pt_chart_join(&chart, point_at(points, i), point_at(points, i), colour_of_time(i / last, 0.9),
                  5);
}

/* The two sequences have unrelated units, so each is drawn relative to its highest point. */
static void draw_spectrum(const PtChart *chart, const PtDoubles *spectrum, PtColour colour) {
  double highest = G_MINDOUBLE;
  for (int i = 0; i < spectrum->rows; i++)
    highest = MAX(highest, point_at(spectrum, i).y);
  PtPoint before;
  for (int i = 0; i < spectrum->rows; i++) {
    PtPoint point = {log2(point_at(spectrum, i).x), point_at(spectrum, i).y / highest};
    pt_chart_join(chart, i ? before : point, point, colour, spectrum->rows > 1 ? 1.5 : 6);
    before = point;
  }
}

/* Ticks are an octave apart, and one lies on the clearest peak. */
static void draw_spectra(PtChart chart, const PtFindings *findings) {
  const PtTraits *marked = findings->of + findings->count - 1;
  PtRange octaves = {log2(2 * findings->steps), log2(2 * findings->steps)};
  if (marked->spectrum->rows)
    pt_range_include(&octaves, log2(point_at(marked->spectrum, 0).x));
  pt_chart_frame(&chart, "Amplitude by period, in steps", octaves, (PtRange){0, 1});
  double anchor = marked->n_peaks ? log2(point_at(marked->spectrum, marked->peaks[0]).x) : 0;
  for (int octave = (int)ceil(chart.x.from - anchor); anchor + octave <= chart.x.to; octave++) {
    char label[G_ASCII_DTOSTR_BUF_SIZE];
    pt_chart_tick(&chart, anchor + octave,
                  g_ascii_formatd(label, sizeof label, "%.5g", exp2(anchor + octave)));
  }
  for (int i = findings->count - 1; i >= 0; i--) {
    draw_spectrum(&chart, findings->of[i].spectrum, i ? PT_ORANGE : PT_BLUE(1));
    pt_chart_legend(&chart, findings->of[i].name, i ? PT_ORANGE : PT_BLUE(1), FALSE);
  }
}

gboolean pt_plot_findings(const PtFindings *findings, const char *path, GError **error) {
  g_autoptr(PtPicture) picture = pt_picture_new(path, WIDTH, HEIGHT);
  for (int i = 0; i < findings->count; i++)
    draw_trajectory(pt_chart_column(pt_chart_new(picture, 0, 2), i, findings->count), findings,
                    findings->of + i);
  draw_spectra(pt_chart_new(picture, 1, 2), findings);
  return pt_picture_save(picture, error);
}
