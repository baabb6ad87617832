#include "core/series/clock.h"

/* Rows that share a time keep the order in which they happened. */
static void put_oldest_first(const PtFrame *frame, GArray *samples) {
  gint64 balance = 0;
  for (guint i = 1; i < samples->len; i++) {
    gint64 before = pt_sample_stamp(frame, samples, i - 1)->time.time;
    gint64 after = pt_sample_stamp(frame, samples, i)->time.time;
    balance += pt_compare_times(&after, &before);
  }
  PtSample *all = (PtSample *)samples->data;
  for (guint i = 0; balance < 0 && i < samples->len / 2; i++) {
    PtSample first = all[i];
    all[i] = all[samples->len - 1 - i];
    all[samples->len - 1 - i] = first;
  }
}

/* The hour that a clock repeats may be listed twice over, or sorted so that each of its times comes
 * twice in a row. In the second case, a twin must not push the next time into the later hour. */
static void localise(const PtFrame *frame, const GArray *samples, GTimeZone *zone) {
  gint64 after = G_MININT64, previous = G_MININT64;
  for (guint i = 0; i < samples->len; i++) {
    PtTime *time = &pt_sample_stamp(frame, samples, i)->time;
    gint64 wall = pt_time_wall(*time);
    *time = pt_zone_localise(zone, *time, after);
    after = wall == previous ? after : time->time;
    previous = wall;
  }
}

gboolean pt_set_clock(PtFrame *frame, guint history_rows, GTimeZone *zone, GError **error) {
  const PtTable *table = frame->table;
  for (guint s = 0; s < frame->series->len; s++) {
    GArray *parts[] = {pt_frame_series(frame, s)->history, pt_frame_series(frame, s)->ahead};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
      if (!frame->by_rows)
        put_oldest_first(frame, parts[i]);
      if (zone)
        localise(frame, parts[i], zone);
    }
  }
  PtNotation notation = pt_table_stamp(table, 0)->time.notation;
  for (guint row = 0; row < table->stamps->len; row++) {
    PtNotation other = pt_table_stamp(table, row)->time.notation;
    if (pt_notation_merge(&notation, other))
      continue;
    const char *partner = row < history_rows ? "others in it" : "those of its future";
    if (MIN(notation, other) == PT_NOTATION_NUMBER)
      return pt_fail(error, PT_ERROR_INPUT,
                     "the times of %s and %s cannot be compared: some are dates, and some numbers",
                     table->header->source, partner);
    if (!zone)
      return pt_fail(error, PT_ERROR_INPUT,
                     "the times of %s and %s come with and without an offset; name the zone of "
                     "those without with --timezone",
                     table->header->source, partner);
  }
  for (guint row = 0; row < table->stamps->len; row++)
    pt_table_stamp(table, row)->time.notation = notation;
  return TRUE;
}
