#include "core/live/live.h"

#include "core/live/clock.h"
#include "core/live/entries.h"
#include "core/live/history.h"
#include "core/live/reading.h"
#include "core/live/schedule.h"
#include "core/live/settle.h"
#include "core/series/doubts.h"
#include "core/series/summary.h"

PtLive *pt_live_new(const PtLiveOptions *options, PtWindowFunc emit, gpointer data) {
  PtLive *live = g_new(PtLive, 1);
  *live = (PtLive){.intake = {*options, .notes = g_ptr_array_new_with_free_func(g_free)},
                   .emit = emit,
                   .data = data,
                   .reading = g_malloc0(sizeof(PtReading) + PT_MOST_FIELDS * sizeof(double))};
  live->intake.options.frame.endless = TRUE;
  pt_intake_find_named(&live->intake);
  pt_roster_init(&live->roster);
  pt_news_init(&live->news);
  return live;
}

void pt_live_free(PtLive *live) {
  g_strfreev(live->intake.named);
  g_clear_pointer(&live->intake.arrivals, g_array_unref);
  g_ptr_array_unref(live->intake.notes);
  pt_roster_clear(&live->roster);
  pt_news_clear(&live->news);
  g_clear_pointer(&live->log, g_byte_array_unref);
  pt_header_unref(live->header);
  g_free(live->reading);
  g_clear_error(&live->fault);
  for (gsize i = 0; i < G_N_ELEMENTS(live->lists); i++)
    g_free(live->lists[i]);
  g_free(live);
}

/* The files of events and entities are read on the clock of the first series, and may name their
 * columns as the stream does. */
static gboolean ensure_news(PtLive *live, const PtSensor *first, GError **error) {
  const PtAnnotationOptions *files = &live->intake.options.annotations;
  if (live->news.annotations || !first || (!live->header && (files->events || files->entities)))
    return TRUE;
  PtGrid grid = pt_history_grid(first);
  if (!pt_news_begin(&live->news, files, live->header, &grid, error))
    return FALSE;
  pt_news_read(&live->news, &live->intake);
  return TRUE;
}

static gboolean take_header(PtLive *live, const PtTable *rows, GError **error) {
  if (rows->time_fault && !live->intake.options.frame.by_rows)
    return pt_fail(error, PT_ERROR_INPUT, "%s", rows->time_fault);
  pt_header_unref(live->header);
  live->header = pt_header_ref(rows->header);
  return ensure_news(live, g_queue_peek_head(&live->roster.established), error);
}

static char *list_role(const PtFrame *frame, PtRole role) {
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < frame->columns->len; i++)
    if (pt_frame_column(frame, i)->role == role)
      g_string_append_printf(list, "%s%s", list->len ? "," : "", frame->names[i]);
  return g_string_free(list, list->len == 0);
}

/* Windows to learn from all have the same columns. */
static gboolean fix_columns(PtLive *live, const PtFrame *frame, GError **error) {
  PtColumnOptions *columns = &live->intake.options.frame.columns;
  if (!pt_frame_check_doubts(frame, &live->intake.options.frame, error))
    return FALSE;
  columns->targets = live->lists[0] = list_role(frame, PT_ROLE_TARGET);
  columns->covariates = live->lists[1] = list_role(frame, PT_ROLE_PAST);
  columns->known = live->lists[2] = list_role(frame, PT_ROLE_KNOWN);
  columns->covariates = columns->covariates ? columns->covariates : "none";
  pt_intake_find_named(&live->intake);
  return TRUE;
}

static void describe(PtLive *live, const PtSensor *sensor, const PtFrame *frame) {
  g_autofree char *task =
      g_strdup_printf("forecasting %d step%s of", sensor->horizon, sensor->horizon > 1 ? "s" : "");
  g_autofree char *description = pt_frame_describe(frame, task);
  g_autoptr(GError) doubt = NULL;
  pt_intake_note(&live->intake, "the first series began with %s", description);
  if (!pt_frame_check_doubts(frame, &live->intake.options.frame, &doubt))
    pt_intake_note(&live->intake, "%s", doubt->message);
}

static gboolean settle(PtLive *live, PtSensor *sensor, GError **error) {
  PtIntake *intake = &live->intake;
  guint readings = sensor->loose.count;
  g_clear_error(&live->fault);
  g_autoptr(PtFrame) frame =
      pt_settle(sensor, intake, live->header, intake->options.outcomes ? error : &live->fault);
  intake->counts[PT_COUNT_REJECTED] += live->fault ? readings : 0;
  if (live->fault && sensor->taken == readings)
    pt_intake_note(intake, "series \"%.80s\" is left out: %s", sensor->id, live->fault->message);
  if (!frame)
    return !intake->options.outcomes;
  if (!live->described && !intake->options.outcomes)
    describe(live, sensor, frame);
  else if (!live->described && !fix_columns(live, frame, error))
    return FALSE;
  live->described = TRUE;
  return ensure_news(live, sensor, error);
}

static void evict(PtLive *live) {
  for (const PtSensor *sensor;
       (sensor = pt_roster_find_excess(&live->roster, &live->intake.options));) {
    if (live->intake.counts[PT_COUNT_EVICTED]++ == 0)
      pt_intake_note(&live->intake,
                     "%u series in %" G_GSIZE_FORMAT " MiB are past the limit, so the longest "
                     "silent are being forgotten; raise max-series or memory to keep them",
                     g_hash_table_size(live->roster.by_id), live->roster.bytes >> 20);
    pt_entry_forget(live, sensor);
    pt_roster_remove(&live->roster, sensor->id);
  }
}

/* NULL if the row is not for this stream. */
static const char *id_of(PtLive *live, const PtTable *rows, guint row) {
  const PtStamp *stamp = pt_table_stamp(rows, row);
  const char *id = pt_table_label(rows, stamp->series);
  gboolean own = pt_shard_has(live->intake.options.shard, id);
  if (own && strlen(id) <= PT_LONGEST_NAME &&
      (rows->time_fault || ABS(stamp->time.time) < PT_FURTHEST_TIME - 2 * PT_DAY))
    return id;
  live->intake.counts[own ? PT_COUNT_REJECTED : PT_COUNT_FOREIGN]++;
  return NULL;
}

static gboolean read_row(PtLive *live, PtSensor *sensor, const PtTable *rows, guint row,
                         gboolean *changed, GError **error) {
  g_autoptr(GError) word = NULL;
  gboolean strict = live->intake.options.outcomes;
  if (pt_reading_from_row(live->reading, sensor, &live->intake, rows, row, changed,
                          strict ? error : &word))
    return TRUE;
  if (word && live->intake.counts[PT_COUNT_REJECTED]++ == 0)
    pt_intake_note(&live->intake, "%s; such values are taken as missing", word->message);
  return !strict;
}

static gboolean feed_row(PtLive *live, const PtTable *rows, guint row, gint64 heard,
                         GError **error) {
  const char *id = id_of(live, rows, row);
  if (!id)
    return TRUE;
  PtSensor *sensor = pt_roster_find(&live->roster, id);
  gboolean changed = !sensor, going = TRUE;
  sensor = sensor ? sensor : pt_roster_add(&live->roster, pt_sensor_new(id));
  if (!read_row(live, sensor, rows, row, &changed, error))
    return FALSE;
  live->reading->heard = heard;
  live->has_time = TRUE;
  if (!changed && pt_clock_is_repeat(sensor, live->reading)) {
    live->intake.counts[PT_COUNT_DUPLICATE]++;
    return TRUE;
  }
  pt_clock_add(sensor, &live->intake, live->reading);
  if (pt_settle_is_due(sensor, &live->intake.options)) {
    changed = TRUE;
    going = settle(live, sensor, error);
  }
  going = going && pt_schedule_serve(live, sensor, FALSE, error);
  if (changed)
    pt_entry_sensor(live, sensor);
  else
    pt_entry_reading(live, sensor, live->reading);
  pt_roster_touch(&live->roster, sensor);
  evict(live);
  return going;
}

static void hear(PtLive *live, const PtRemark *remark) {
  const PtLiveOptions *options = &live->intake.options;
  if (options->annotations.max_events == 0 ||
      (*remark->id && !pt_shard_has(options->shard, remark->id)))
    return;
  const PtSensor *sensor = pt_roster_find(&live->roster, remark->id);
  gboolean has_clock = sensor && sensor->settled;
  PtTime now = has_clock ? pt_history_time(sensor, sensor->clock) : live->reading->time;
  now = has_clock && sensor->grid.zone ? pt_zone_show(sensor->grid.zone, now) : now;
  g_autoptr(GBytes) item = pt_news_pack(remark, has_clock || live->has_time ? &now : NULL);
  if (!pt_news_add(&live->news, item))
    return;
  live->intake.counts[PT_COUNT_EVENTS]++;
  pt_entry_event(live, item);
  pt_news_read(&live->news, &live->intake);
}

void pt_live_hear(PtLive *live, const PtTable *table) {
  for (guint i = 0; i < table->events->len; i++)
    hear(live, &g_array_index(table->events, PtRemark, i));
}

gboolean pt_live_feed(PtLive *live, const PtTable *rows, gint64 heard, GError **error) {
  guint row = 0;
  if (rows->stamps->len && !take_header(live, rows, error))
    return FALSE;
  for (guint i = 0; i <= rows->events->len; i++) {
    const PtRemark *remark =
        i < rows->events->len ? &g_array_index(rows->events, PtRemark, i) : NULL;
    for (; row < (remark ? remark->row : rows->stamps->len); row++)
      if (!feed_row(live, rows, row, heard, error))
        return FALSE;
    if (remark)
      hear(live, remark);
  }
  return TRUE;
}

/* Fails if sensors were tried and none could be understood. */
static gboolean check_any_settled(PtLive *live, GError **error) {
  if (!live->fault || live->described || live->roster.established.length)
    return TRUE;
  g_propagate_error(error, g_steal_pointer(&live->fault));
  return FALSE;
}

/* The result has the new sensors, with their rows as loose readings. */
static GPtrArray *gather(PtLive *live, const PtTable *rows) {
  GPtrArray *sensors = g_ptr_array_new_with_free_func((GDestroyNotify)pt_sensor_free);
  g_autofree PtSensor **by_label = g_new0(PtSensor *, rows->labels->len);
  for (guint row = 0; row < rows->stamps->len; row++) {
    PtSensor **sensor = by_label + pt_table_stamp(rows, row)->series;
    const char *id = id_of(live, rows, row);
    if (!id || (!*sensor && pt_roster_find(&live->roster, id)))
      continue;
    if (!*sensor)
      g_ptr_array_add(sensors, *sensor = pt_sensor_new(id));
    pt_reading_from_row(live->reading, *sensor, &live->intake, rows, row, &(gboolean){0}, NULL);
    live->reading->heard = 0;
    pt_clock_add(*sensor, &live->intake, live->reading);
  }
  return sensors;
}

static gboolean preload_sensor(PtLive *live, PtSensor *sensor, GError **error) {
  const PtLiveOptions *options = &live->intake.options;
  pt_roster_add(&live->roster, sensor);
  if (pt_settle_is_due(sensor, options) && !settle(live, sensor, error))
    return FALSE;
  if (sensor->settled) {
    pt_history_trim(sensor, options);
    sensor->heard = sensor->clock;
    pt_settle_skip_origins(sensor, options);
  }
  pt_roster_touch(&live->roster, sensor);
  evict(live);
  return TRUE;
}

gboolean pt_live_preload(PtLive *live, const PtTable *rows, GError **error) {
  PtIntake before = live->intake;
  if (!take_header(live, rows, error))
    return FALSE;
  g_autoptr(GPtrArray) sensors = gather(live, rows);
  memcpy(live->intake.counts, before.counts, sizeof before.counts);
  live->intake.arrivals = NULL;
  gboolean going = TRUE;
  for (guint i = 0; going && i < sensors->len; i++)
    going = preload_sensor(live, g_steal_pointer(&sensors->pdata[i]), error);
  live->intake.arrivals = before.arrivals;
  return going && check_any_settled(live, error);
}

gboolean pt_live_begin(PtLive *live, GError **error) {
  evict(live);
  g_autoptr(GPtrArray) sensors = pt_roster_list(&live->roster);
  if (!ensure_news(live, g_queue_peek_head(&live->roster.established), error))
    return FALSE;
  for (guint i = 0; i < sensors->len; i++) {
    PtSensor *sensor = sensors->pdata[i];
    pt_clock_expect_repeats(sensor);
    if (!pt_schedule_serve(live, sensor, FALSE, error))
      return FALSE;
    if (live->intake.options.realtime && sensor->settled)
      pt_roster_make_due(&live->roster, sensor);
  }
  return TRUE;
}

gboolean pt_live_finish(PtLive *live, GError **error) {
  g_autoptr(GPtrArray) sensors = pt_roster_list(&live->roster);
  for (guint i = 0; i < sensors->len; i++) {
    PtSensor *sensor = sensors->pdata[i];
    if (!sensor->settled && sensor->loose.count > 1 && !settle(live, sensor, error))
      return FALSE;
    if (sensor->settled &&
        !pt_schedule_serve(live, sensor, pt_clock_finish(sensor, &live->intake), error))
      return FALSE;
  }
  return check_any_settled(live, error);
}
