#include "core/live/reading.h"

#include <math.h>

/* A settled sensor takes no further column once it has this many. */
#define MOST_LATE_FIELDS 256

void pt_intake_find_named(PtIntake *intake) {
  const PtColumnOptions *columns = &intake->options.frame.columns;
  const char *lists[] = {columns->targets, columns->covariates, columns->known};
  g_autoptr(GStrvBuilder) named = g_strv_builder_new();
  for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
    g_auto(GStrv) names = pt_split_list(lists[i]);
    g_strv_builder_addv(named, (const char **)names);
    if (lists[i])
      g_strv_builder_add(named, lists[i]); /* it may be one name with commas */
  }
  g_strfreev(intake->named);
  intake->named = g_strv_builder_end(named);
}

/* Columns mostly come in the order of the fields, so the search starts at `guess`. */
static int find_field(const PtSensor *sensor, const char *name, guint guess) {
  for (guint i = 0, count = sensor->fields->len; i < count; i++) {
    guint index = (guess + i) % count;
    if (g_str_equal(pt_sensor_field(sensor, index)->name, name))
      return (int)index;
  }
  return -1;
}

void pt_sensor_add_named(PtSensor *sensor, const PtIntake *intake, const PtHeader *header) {
  for (char **name = intake->named; *name && sensor->fields->len < PT_MOST_FIELDS; name++) {
    int column = pt_find_name(header->columns, *name);
    if (column >= 0 && find_field(sensor, header->columns[column], sensor->fields->len - 1) < 0)
      pt_sensor_add_field(sensor, header->columns[column]);
  }
}

/* The role of a measured column that no option names. */
static PtRole open_role(const PtIntake *intake, const PtHeader *header) {
  const PtColumnOptions *columns = &intake->options.frame.columns;
  return !columns->targets && !header->usual_target ? PT_ROLE_TARGET
         : !columns->covariates                     ? PT_ROLE_PAST
                                                    : PT_ROLE_UNUSED;
}

static gboolean wants_field(const PtSensor *sensor, const PtIntake *intake, const PtHeader *header,
                            const char *name) {
  if (sensor->fields->len >= (pt_sensor_has_targets(sensor) ? MOST_LATE_FIELDS : PT_MOST_FIELDS) ||
      strlen(name) > PT_LONGEST_NAME)
    return FALSE;
  return open_role(intake, header) != PT_ROLE_UNUSED ||
         (!pt_sensor_has_targets(sensor) &&
          (pt_find_name(intake->named, name) >= 0 || g_strcmp0(name, header->usual_target) == 0));
}

static int add_field(PtSensor *sensor, const char *name) {
  PtField *field = pt_sensor_add_field(sensor, name);
  field->kind =
      pt_sensor_has_targets(sensor) && !pt_is_key_name(name) ? PT_FIELD_DORMANT : PT_FIELD_NUMBER;
  return (int)sensor->fields->len - 1;
}

/* Whether the field changed. */
static gboolean stir(const PtSensor *sensor, PtIntake *intake, const PtHeader *header,
                     PtField *field, double cell) {
  if (field->kind != PT_FIELD_DORMANT || isnan(cell) || cell == field->constant ||
      intake->options.outcomes || open_role(intake, header) == PT_ROLE_UNUSED)
    return FALSE;
  if (!isnan(field->constant)) {
    field->kind = PT_FIELD_NUMBER;
    field->role = open_role(intake, header);
    pt_intake_note(intake,
                   "column \"%.80s\" of series \"%.80s\" has begun to vary, and is now a %s",
                   field->name, sensor->id, field->role == PT_ROLE_TARGET ? "target" : "covariate");
  }
  field->constant = cell;
  return TRUE;
}

static PtTime time_of(const PtSensor *sensor, const PtIntake *intake, const PtTable *table,
                      guint row) {
  if (!table->header->time_column || table->time_fault)
    return (PtTime){sensor->taken * PT_SECOND, 0, PT_NOTATION_NUMBER};
  const PtQueue *loose = &sensor->loose;
  gint64 after = sensor->settled ? sensor->clock
                 : loose->count  ? ((PtReading *)pt_queue_at(loose, loose->count - 1))->time.time
                                 : G_MININT64;
  return pt_zone_localise(intake->options.frame.zone, pt_table_stamp(table, row)->time, after);
}

gboolean pt_reading_from_row(PtReading *reading, PtSensor *sensor, PtIntake *intake,
                             const PtTable *table, guint row, gboolean *changed, GError **error) {
  const PtHeader *header = table->header;
  const double *cells = pt_table_row(table, row);
  gboolean chosen = pt_sensor_has_targets(sensor);
  guint labels = sensor->labels->len, guess = 0;
  int word = -1;
  reading->time = time_of(sensor, intake, table, row);
  for (guint i = 0; i < sensor->fields->len; i++)
    reading->cells[i] = NAN;
  for (int column = 0; column < header->n_columns; column++) {
    double cell = cells[column];
    gint64 label = isnan(cell) ? pt_cell_label(cell) : -1;
    if (isnan(cell) && label < 0 && !pt_cell_is_unavailable(cell))
      continue;
    int index = find_field(sensor, header->columns[column], guess);
    if (index < 0 && wants_field(sensor, intake, header, header->columns[column])) {
      index = add_field(sensor, header->columns[column]);
      reading->cells[index] = NAN;
      *changed = TRUE;
    }
    if (index < 0)
      continue;
    PtField *field = pt_sensor_field(sensor, index);
    guess = index + 1;
    *changed |= stir(sensor, intake, header, field, cell);
    if (label < 0)
      reading->cells[index] = chosen ? pt_sensor_admit(sensor, field, cell) : cell;
    else if (!chosen || field->kind == PT_FIELD_CATEGORY)
      reading->cells[index] = pt_sensor_label(sensor, pt_table_label(table, label));
    else if (field->role != PT_ROLE_UNUSED)
      word = column;
  }
  *changed |= sensor->labels->len != labels;
  return word < 0 ||
         pt_fail(error, PT_ERROR_INPUT, "%s:%u: \"%.80s\" in column \"%s\" is not a number",
                 header->source, pt_table_stamp(table, row)->line,
                 pt_table_label(table, pt_cell_label(cells[word])), header->columns[word]);
}
