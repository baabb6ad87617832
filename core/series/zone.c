#include "core/series/zone.h"

GTimeZone *pt_zone_find(const char *name, GError **error) {
  static GData *zones;
  static GMutex lock; /* guards `zones` */
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  GTimeZone *zone = g_datalist_get_data(&zones, name);
  /* POSIX reads "UTC+2" as two hours behind UTC, which nobody means. */
  if (!zone && *name && !g_regex_match_simple("^[a-z]+[+-]\\d", name, G_REGEX_CASELESS, 0))
    zone = g_time_zone_new_identifier(name);
  if (!zone)
    return pt_fail_null(error, PT_ERROR_SETTING,
                        "the time zone \"%s\" is neither a name such as Europe/Berlin or UTC nor "
                        "an offset such as +02:00",
                        name);
  g_datalist_set_data(&zones, name, zone);
  return zone;
}

static int offset_at(GTimeZone *zone, gint64 instant) {
  return g_time_zone_get_offset(
      zone,
      g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, pt_floor_divide(instant, PT_SECOND)));
}

PtTime pt_zone_show(GTimeZone *zone, PtTime time) {
  time.offset = offset_at(zone, time.time);
  if (time.notation == PT_NOTATION_UTC && !g_str_equal(g_time_zone_get_identifier(zone), "UTC"))
    time.notation = PT_NOTATION_OFFSET;
  return time;
}

PtTime pt_zone_localise(GTimeZone *zone, PtTime time, gint64 after) {
  if (!zone || time.notation == PT_NOTATION_NUMBER)
    return time;
  if (time.notation >= PT_NOTATION_UTC)
    return pt_zone_show(zone, time);
  gint64 wall = pt_time_wall(time);
  int before = offset_at(zone, wall - PT_DAY), later = offset_at(zone, wall + PT_DAY);
  PtTime first = {wall - before * PT_SECOND, before, time.notation};
  PtTime second = {wall - later * PT_SECOND, later, time.notation};
  if (before == later)
    return first;
  gboolean first_shows = offset_at(zone, first.time) == before;
  if (offset_at(zone, second.time) == later && (!first_shows || first.time <= after))
    return second;
  /* A date keeps its midnight even where the clock skips that. */
  return time.notation == PT_NOTATION_DATE ? first : pt_zone_show(zone, first);
}
