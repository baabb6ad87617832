#include "plugins/chart/chart.h"

#include <cairo-svg.h>
#include <glib/gstdio.h>
#include <math.h>

#define FONT_SIZE 12
#define MARGIN 14
#define GRID ((PtColour){0, 0, 0, 0.09})
#define FAINT_INK ((PtColour){0.38, 0.4, 0.44, 1})

struct PtPicture {
  char *path;
  int width, height;
  cairo_surface_t *surface;
  cairo_t *cairo;
  GByteArray *bytes;
};

static gboolean has_extension(const char *path, const char *extension) {
  const char *dot = path ? strrchr(path, '.') : NULL;
  return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

gboolean pt_picture_check_path(const char *path, GError **error) {
  if (!has_extension(path, "png") && !has_extension(path, "svg"))
    return pt_fail(error, PT_ERROR_SETTING, "the picture \"%s\" must end in .png or .svg",
                   path ? path : "");
  g_autofree char *folder = g_path_get_dirname(path);
  return g_access(folder, W_OK) == 0 ||
         pt_fail(error, PT_ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
}

static cairo_status_t collect(void *bytes, const unsigned char *data, unsigned size) {
  g_byte_array_append(bytes, data, size);
  return CAIRO_STATUS_SUCCESS;
}

PtPicture *pt_picture_new(const char *path, int width, int height) {
  PtPicture *picture = g_new(PtPicture, 1);
  *picture = (PtPicture){g_strdup(path), width, height, .bytes = g_byte_array_new()};
  picture->surface =
      has_extension(path, "svg")
          ? cairo_svg_surface_create_for_stream(collect, picture->bytes, width, height)
          : cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
  picture->cairo = cairo_create(picture->surface);
  cairo_set_source_rgb(picture->cairo, 1, 1, 1);
  cairo_paint(picture->cairo);
  cairo_select_font_face(picture->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                         CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(picture->cairo, FONT_SIZE);
  cairo_set_line_join(picture->cairo, CAIRO_LINE_JOIN_ROUND);
  cairo_set_line_cap(picture->cairo, CAIRO_LINE_CAP_ROUND);
  return picture;
}

gboolean pt_picture_save(PtPicture *picture, GError **error) {
  cairo_status_t status = cairo_status(picture->cairo);
  if (!status && has_extension(picture->path, "png"))
    status = cairo_surface_write_to_png_stream(picture->surface, collect, picture->bytes);
  cairo_surface_finish(picture->surface);
  if (status)
    return pt_fail(error, PT_ERROR_INPUT, "cannot draw %s: %s", picture->path,
                   cairo_status_to_string(status));
  return g_file_set_contents(picture->path, (char *)picture->bytes->data, picture->bytes->len,
                             error);
}

void pt_picture_free(PtPicture *picture) {
  cairo_destroy(picture->cairo);
  cairo_surface_destroy(picture->surface);
  g_byte_array_unref(picture->bytes);
  g_free(picture->path);
  g_free(picture);
}

void pt_range_include(PtRange *range, double value) {
  range->from = value < range->from ? value : range->from;
  range->to = value > range->to ? value : range->to;
}

PtChart pt_chart_new(PtPicture *picture, int panel, int panels) {
  double height = (double)picture->height / panels, right = picture->width - 2 * MARGIN;
  return (PtChart){picture->cairo,
                   MARGIN,
                   right,
                   panel * height + 2.6 * MARGIN,
                   (panel + 1) * height - 2.2 * MARGIN,
                   .legend_left = right};
}

PtChart pt_chart_column(PtChart chart, int column, int columns) {
  double width = (chart.right - chart.left + 2 * MARGIN) / columns;
  chart.left += column * width;
  chart.legend_left = chart.right = chart.left + width - 2 * MARGIN;
  return chart;
}

static double x_pixel(const PtChart *chart, double x) {
  return chart->left +
         (x - chart->x.from) / (chart->x.to - chart->x.from) * (chart->right - chart->left);
}

static double y_pixel(const PtChart *chart, double y) {
  return chart->bottom -
         (y - chart->y.from) / (chart->y.to - chart->y.from) * (chart->bottom - chart->top);
}

static void use(const PtChart *chart, PtColour colour) {
  cairo_set_source_rgba(chart->cairo, colour.red, colour.green, colour.blue, colour.alpha);
}

static double text_width(const PtChart *chart, const char *text) {
  cairo_text_extents_t extents;
  cairo_text_extents(chart->cairo, text, &extents);
  return extents.x_advance;
}

/* `align` is 0 to start at x, 0.5 to centre on it and 1 to end at it. */
static void write_text(const PtChart *chart, double x, double y, double align, const char *text,
                       PtColour colour) {
  use(chart, colour);
  cairo_move_to(chart->cairo, x - align * text_width(chart, text), y + FONT_SIZE / 3.0);
  cairo_show_text(chart->cairo, text);
  cairo_new_path(chart->cairo);
}

static void stroke(const PtChart *chart, PtColour colour, double width) {
  use(chart, colour);
  cairo_set_line_width(chart->cairo, width);
  cairo_stroke(chart->cairo);
}

static void draw_segment(const PtChart *chart, double x, double y, double dx, double dy,
                         PtColour colour, double width) {
  cairo_move_to(chart->cairo, floor(x) + 0.5, floor(y) + 0.5);
  cairo_rel_line_to(chart->cairo, dx, dy);
  stroke(chart, colour, width);
}

static void write_title(const PtChart *chart, const char *title) {
  cairo_set_font_size(chart->cairo, 1.25 * FONT_SIZE);
  write_text(chart, chart->left, chart->top - MARGIN, 0, title, PT_INK);
  cairo_set_font_size(chart->cairo, FONT_SIZE);
}

double pt_tick_distance(PtRange range, int count) {
  double wanted = (range.to - range.from) / count, power = pow(10, floor(log10(wanted)));
  return power * (wanted > 7 * power ? 10 : wanted > 3 * power ? 5 : wanted > 1.4 * power ? 2 : 1);
}

void pt_chart_frame(PtChart *chart, const char *title, PtRange x, PtRange y) {
  double size = MAX(fabs(y.from), fabs(y.to));
  double room = y.to > y.from ? MAX((y.to - y.from) / 20, size * 1e-12) : size > 0 ? size / 10 : 1;
  chart->x = (PtRange){x.from, MAX(x.to, x.from + 1)};
  chart->y = (PtRange){y.from - room, y.to + room};

  double distance = pt_tick_distance(chart->y, 5), first = ceil(chart->y.from / distance),
         widest = 0;
  char labels[12][G_ASCII_DTOSTR_BUF_SIZE];
  int count = 0;
  for (; count < (int)G_N_ELEMENTS(labels) && (first + count) * distance <= chart->y.to; count++) {
    g_ascii_formatd(labels[count], sizeof labels[count], "%.14g", (first + count) * distance + 0.0);
    widest = MAX(widest, text_width(chart, labels[count]));
  }
  chart->left += MAX(widest, 3 * FONT_SIZE) + MARGIN / 2.0;
  for (int i = 0; i < count; i++) {
    double at = y_pixel(chart, (first + i) * distance);
    draw_segment(chart, chart->left, at, chart->right - chart->left, 0, GRID, 1);
    write_text(chart, chart->left - MARGIN / 2.0, at, 1, labels[i], FAINT_INK);
  }
  write_title(chart, title);
}

void pt_chart_plane(PtChart *chart, const char *title, PtRange x, PtRange y) {
  double width = chart->right - chart->left, height = chart->bottom - chart->top;
  double pixel =
      MAX((x.to - x.from) / (width - 2 * MARGIN), (y.to - y.from) / (height - 2 * MARGIN));
  PtPoint centre = {x.from / 2 + x.to / 2, y.from / 2 + y.to / 2};
  pixel = pixel > 0 ? pixel : 1 + fabs(centre.x) + fabs(centre.y);
  chart->x = (PtRange){centre.x - pixel * width / 2, centre.x + pixel * width / 2};
  chart->y = (PtRange){centre.y - pixel * height / 2, centre.y + pixel * height / 2};
  cairo_rectangle(chart->cairo, floor(chart->left) + 0.5, floor(chart->top) + 0.5, floor(width),
                  floor(height));
  stroke(chart, GRID, 1);
  write_title(chart, title);
}

void pt_chart_tick(const PtChart *chart, double x, const char *label) {
  double at = x_pixel(chart, x);
  draw_segment(chart, at, chart->top, 0, chart->bottom - chart->top, GRID, 1);
  if (at + text_width(chart, label) / 2 < chart->right + 2 * MARGIN)
    write_text(chart, at, chart->bottom + MARGIN, 0.5, label, FAINT_INK);
}

void pt_chart_rule(const PtChart *chart, double x) {
  cairo_set_dash(chart->cairo, (const double[]){3, 4}, 2, 0);
  draw_segment(chart, x_pixel(chart, x), chart->top, 0, chart->bottom - chart->top, FAINT_INK, 1);
  cairo_set_dash(chart->cairo, NULL, 0, 0);
}

void pt_chart_legend(PtChart *chart, const char *label, PtColour colour, gboolean band) {
  write_text(chart, chart->legend_left, chart->top - MARGIN, 1, label, FAINT_INK);
  chart->legend_left -= text_width(chart, label) + 2 * MARGIN;
  draw_segment(chart, chart->legend_left, chart->top - MARGIN, 1.2 * MARGIN, 0, colour,
               band ? 9 : 2);
  chart->legend_left -= 1.5 * MARGIN;
}

static void go_to(const PtChart *chart, PtCurve curve, int i) {
  cairo_line_to(chart->cairo, x_pixel(chart, curve.x + i * curve.dx),
                y_pixel(chart, curve.values[(gsize)i * curve.stride]));
}

void pt_chart_line(const PtChart *chart, PtCurve curve, PtColour colour) {
  for (int i = 0; i < curve.count; i++) {
    if (isnan(curve.values[(gsize)i * curve.stride])) {
      cairo_new_sub_path(chart->cairo);
      continue;
    }
    /* Going there twice leaves a dot where a point stands alone. */
    go_to(chart, curve, i);
    go_to(chart, curve, i);
  }
  stroke(chart, colour, curve.count > 1 ? 1.5 : 6);
}

void pt_chart_band(const PtChart *chart, PtCurve low, PtCurve high, PtColour colour) {
  for (int i = 0; i < low.count; i++)
    go_to(chart, low, i);
  for (int i = high.count - 1; i >= 0; i--)
    go_to(chart, high, i);
  use(chart, colour);
  if (low.count > 1)
    cairo_fill(chart->cairo);
  else
    stroke(chart, colour, 12);
}

void pt_chart_join(const PtChart *chart, PtPoint from, PtPoint to, PtColour colour, double width) {
  cairo_move_to(chart->cairo, x_pixel(chart, from.x), y_pixel(chart, from.y));
  cairo_line_to(chart->cairo, x_pixel(chart, to.x), y_pixel(chart, to.y));
  stroke(chart, colour, width);
}
