#include "core/live/sensor.h"

#include <math.h>

#define MOST_NOTES 16
#define LONGEST_CONTEXT 32768

/* What the allocator, the arrays and the table of ids add. */
#define OVERHEAD 400

void pt_intake_note(PtIntake *intake, const char *format, ...) {
  va_list values;
  va_start(values, format);
  if (intake->notes->len < MOST_NOTES)
    g_ptr_array_add(intake->notes, g_strdup_vprintf(format, values));
  va_end(values);
}

static void field_clear(gpointer field) {
  g_ref_string_release(((PtField *)field)->name);
}

PtSensor *pt_sensor_new(const char *id) {
  PtSensor *sensor = g_new(PtSensor, 1);
  *sensor = (PtSensor){.id = g_ref_string_new(id),
                       .fields = g_array_new(FALSE, FALSE, sizeof(PtField)),
                       .labels = g_ptr_array_new_with_free_func(g_free),
                       .text_bytes = strlen(id),
                       .loose.size = sizeof(PtReading),
                       .rows.size = sizeof(PtRow),
                       .restored = G_MININT64,
                       .sealed = G_MININT64};
  g_array_set_clear_func(sensor->fields, field_clear);
  return sensor;
}

void pt_sensor_free(PtSensor *sensor) {
  if (!sensor)
    return;
  g_ref_string_release(sensor->id);
  g_array_unref(sensor->fields);
  g_ptr_array_unref(sensor->labels);
  pt_queue_clear(&sensor->loose);
  pt_queue_clear(&sensor->closed);
  pt_queue_clear(&sensor->rows);
  g_free(sensor);
}

gsize pt_sensor_size(const PtSensor *sensor) {
  return sizeof *sensor + OVERHEAD + sensor->text_bytes +
         2 * sizeof(PtField) * sensor->fields->len + pt_queue_bytes(&sensor->loose) +
         pt_queue_bytes(&sensor->closed) + pt_queue_bytes(&sensor->rows);
}

PtField *pt_sensor_add_field(PtSensor *sensor, const char *name) {
  PtField field = {.name = g_ref_string_new_intern(name),
                   .rank = PT_MOST_FIELDS,
                   .constant = NAN,
                   .first_negative = G_MAXINT64,
                   .fold = pt_fold_new((PtFoldRule){0})};
  g_array_append_val(sensor->fields, field);
  sensor->text_bytes += strlen(name);
  pt_queue_widen(&sensor->loose);
  pt_queue_widen(&sensor->closed);
  pt_queue_widen(&sensor->rows);
  return pt_sensor_field(sensor, sensor->fields->len - 1);
}

gboolean pt_sensor_has_targets(const PtSensor *sensor) {
  for (guint i = 0; i < sensor->fields->len; i++)
    if (pt_sensor_field(sensor, i)->role == PT_ROLE_TARGET)
      return TRUE;
  return FALSE;
}

static gsize size_of_label(const char *text) {
  return strlen(text) + 4 * sizeof text;
}

double pt_sensor_label(PtSensor *sensor, const char *text) {
  guint label;
  if (g_ptr_array_find_with_equal_func(sensor->labels, text, g_str_equal, &label))
    return pt_cell_from_label(label);
  if (sensor->labels->len == PT_MOST_LABELS || strlen(text) > PT_LONGEST_NAME)
    return NAN;
  g_ptr_array_add(sensor->labels, g_strdup(text));
  sensor->text_bytes += size_of_label(text);
  return pt_cell_from_label(sensor->labels->len - 1);
}

GPtrArray *pt_sensor_steal_labels(PtSensor *sensor) {
  GPtrArray *labels = sensor->labels;
  for (guint i = 0; i < labels->len; i++)
    sensor->text_bytes -= size_of_label(labels->pdata[i]);
  sensor->labels = g_ptr_array_new_with_free_func(g_free);
  return labels;
}

double pt_sensor_admit(PtSensor *sensor, const PtField *field, double cell) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  if (field->kind != PT_FIELD_CATEGORY)
    return pt_cell_label(cell) < 0 ? cell : NAN;
  return isnan(cell) ? cell
                     : pt_sensor_label(sensor, g_ascii_formatd(text, sizeof text, "%.15g", cell));
}

/* The context is not cut down to the model's, since another model may take its place. */
void pt_sensor_measure(PtSensor *sensor, const PtLiveOptions *options) {
  PtStep step = sensor->grid.step;
  gint64 horizon = sensor->usual_horizon ? sensor->usual_horizon : pt_step_season(step);
  gint64 context = pt_default_lengths(&sensor->grid, sensor->by_rows).context;
  sensor->horizon = MIN(pt_span_steps(options->frame.horizon, step, horizon), PT_MAX_HORIZON);
  sensor->context = MIN(pt_span_steps(options->frame.context, step, context), LONGEST_CONTEXT);
  sensor->stride = MIN(pt_span_steps(options->stride, step, sensor->horizon), PT_MAX_HORIZON);
}

gint64 pt_sensor_latest_origin(const PtSensor *sensor, const PtLiveOptions *options,
                               gboolean ended) {
  return sensor->newest - (sensor->grid.binned && !sensor->by_rows && !ended) -
         (options->outcomes ? sensor->horizon : 0);
}
