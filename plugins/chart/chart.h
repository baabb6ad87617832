/* Charts on Cairo, stacked in a PNG or SVG picture. */
#pragma once

#include "core/common.h"

#include <cairo.h>

typedef struct PtPicture PtPicture;

/* Fails unless `path` ends in .png or .svg, in a folder that can be written. */
gboolean pt_picture_check_path(const char *path, GError **error);

PtPicture *pt_picture_new(const char *path, int width, int height);
gboolean pt_picture_save(PtPicture *picture, GError **error);
void pt_picture_free(PtPicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtPicture, pt_picture_free)

typedef struct {
  double red, green, blue, alpha;
} PtColour;

#define PT_INK ((PtColour){0.15, 0.17, 0.2, 1})
#define PT_BLUE(alpha) ((PtColour){0.1, 0.42, 0.8, alpha})
#define PT_ORANGE ((PtColour){0.9, 0.45, 0.1, 1})

typedef struct {
  double from, to;
} PtRange;

#define PT_EMPTY_RANGE ((PtRange){G_MAXDOUBLE, -G_MAXDOUBLE})

/* Widens the range to hold `value`, unless that is NaN. */
void pt_range_include(PtRange *range, double value);

typedef struct {
  cairo_t *cairo;
  double left, right, top, bottom; /* of the plotted area, in pixels */
  PtRange x, y;                    /* of the data */
  double legend_left;              /* the legend grows leftwards */
} PtChart;

/* Chart `panel` of `panels`, from the top. */
PtChart pt_chart_new(PtPicture *picture, int panel, int panels);

/* The part of `chart` that is column `column` of `columns`, from the left. */
PtChart pt_chart_column(PtChart chart, int column, int columns);

/* Sets the ranges, and draws the title and the vertical axis. Call it first. */
void pt_chart_frame(PtChart *chart, const char *title, PtRange x, PtRange y);

/* The same for a map, which has one scale for both directions, a border and no axis. */
void pt_chart_plane(PtChart *chart, const char *title, PtRange x, PtRange y);

/* A round distance between about `count` ticks. */
double pt_tick_distance(PtRange range, int count);

void pt_chart_tick(const PtChart *chart, double x, const char *label);
void pt_chart_rule(const PtChart *chart, double x);
void pt_chart_legend(PtChart *chart, const char *label, PtColour colour, gboolean band);

/* Evenly spaced points: point i is at (x + i * dx, values[i * stride]). NaN leaves a gap. */
typedef struct {
  const double *values;
  int count, stride;
  double x, dx;
} PtCurve;

void pt_chart_line(const PtChart *chart, PtCurve curve, PtColour colour);
void pt_chart_band(const PtChart *chart, PtCurve low, PtCurve high, PtColour colour);

typedef struct {
  double x, y;
} PtPoint;

/* A straight line that is `width` pixels wide, or a dot if it has no length. */
void pt_chart_join(const PtChart *chart, PtPoint from, PtPoint to, PtColour colour, double width);
