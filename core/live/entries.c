#include "core/live/entries.h"

#include "core/live/clock.h"
#include "core/live/image.h"
#include "core/live/schedule.h"

static gboolean begin(PtLive *live, PtEntry kind) {
  if (live->log)
    pt_pack_int(live->log, kind);
  return live->log != NULL;
}

void pt_entry_sensor(PtLive *live, PtSensor *sensor) {
  if (!begin(live, PT_ENTRY_SENSOR))
    return;
  pt_pack_sensor(live->log, sensor);
  sensor->generation = live->generation;
}

static void apply_sensor(PtLive *live, PtUnpack *entry) {
  PtSensor *sensor = pt_unpack_sensor(entry, &live->intake.options);
  if (!sensor)
    return;
  sensor->generation = live->generation;
  pt_schedule_pass(sensor, &live->intake.options);
  pt_roster_add(&live->roster, sensor);
}

void pt_entry_reading(PtLive *live, const PtSensor *sensor, const PtReading *reading) {
  if (!begin(live, PT_ENTRY_READING))
    return;
  pt_pack_text(live->log, sensor->id);
  pt_pack_int(live->log, sensor->fields->len);
  pt_pack_reading(live->log, reading, sensor->fields->len);
}

/* A sensor that is unknown here has yet to be copied from the file before. */
static void apply_reading(PtLive *live, PtUnpack *entry) {
  PtSensor *sensor = pt_roster_find(&live->roster, pt_unpack_text(entry));
  guint width = pt_unpack_within(entry, sensor ? sensor->fields->len : 0,
                                 sensor ? sensor->fields->len : PT_MOST_FIELDS);
  pt_unpack_reading(entry, live->reading, width, sensor ? sensor->labels->len : PT_MOST_LABELS);
  if (!sensor || entry->failed || sensor->loose.count >= PT_MOST_LOOSE)
    return;
  pt_clock_add(sensor, &live->intake, live->reading);
  pt_schedule_pass(sensor, &live->intake.options);
  pt_roster_touch(&live->roster, sensor);
}

void pt_entry_forget(PtLive *live, const PtSensor *sensor) {
  if (begin(live, PT_ENTRY_FORGET))
    pt_pack_text(live->log, sensor->id);
}

void pt_entry_event(PtLive *live, GBytes *item) {
  if (begin(live, PT_ENTRY_EVENT))
    g_byte_array_append(live->log, g_bytes_get_data(item, NULL), g_bytes_get_size(item));
}

static void apply_event(PtLive *live, PtUnpack *entry) {
  const guint8 *start = entry->next;
  for (int i = 0; i < 1 + PT_EVENT_FIELDS; i++)
    pt_unpack_text(entry);
  g_autoptr(GBytes) item = g_bytes_new(start, entry->next - start);
  pt_news_add(&live->news, item);
}

void pt_entry_apply(PtLive *live, PtEntry kind, PtUnpack *entry) {
  if (kind == PT_ENTRY_SENSOR)
    apply_sensor(live, entry);
  else if (kind == PT_ENTRY_READING)
    apply_reading(live, entry);
  else if (kind == PT_ENTRY_FORGET)
    pt_roster_remove(&live->roster, pt_unpack_text(entry));
  else
    apply_event(live, entry);
}
