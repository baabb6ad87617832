#include "core/live/news.h"

#define MOST_ITEMS 65536
#define MOST_BYTES (16 << 20)

void pt_news_init(PtNews *news) {
  *news = (PtNews){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                   g_hash_table_new(g_bytes_hash, g_bytes_equal)};
}

void pt_news_clear(PtNews *news) {
  g_hash_table_unref(news->seen);
  g_ptr_array_unref(news->items);
  pt_annotations_unref(news->annotations);
}

GBytes *pt_news_pack(const PtRemark *remark, const PtTime *now) {
  gboolean dated = *remark->fields[PT_EVENT_TIMESTAMP] || *remark->fields[PT_EVENT_START];
  g_autofree char *stamp = now && !dated ? pt_time_to_string(*now) : NULL;
  GByteArray *item = g_byte_array_new();
  pt_pack_text(item, remark->id);
  for (int i = 0; i < PT_EVENT_FIELDS; i++)
    pt_pack_text(item, i == PT_EVENT_TIMESTAMP && stamp ? stamp : remark->fields[i]);
  return g_byte_array_free_to_bytes(item);
}

static void forget(PtNews *news, guint count) {
  for (guint i = 0; i < count; i++) {
    news->bytes -= g_bytes_get_size(news->items->pdata[i]);
    g_hash_table_remove(news->seen, news->items->pdata[i]);
  }
  g_ptr_array_remove_range(news->items, 0, count);
  news->forgotten += count;
  news->read = MAX(news->read, news->forgotten);
  if (news->annotations && news->annotations->events)
    pt_events_forget(news->annotations->events, news->forgotten);
}

gboolean pt_news_add(PtNews *news, GBytes *item) {
  if (g_hash_table_contains(news->seen, item))
    return FALSE;
  g_hash_table_add(news->seen, item);
  g_ptr_array_add(news->items, g_bytes_ref(item));
  news->bytes += g_bytes_get_size(item);
  while (news->items->len > MOST_ITEMS || news->bytes > MOST_BYTES)
    forget(news, news->items->len / 4 + 1);
  return TRUE;
}

void pt_news_forget_all(PtNews *news) {
  forget(news, news->items->len);
}

gboolean pt_news_begin(PtNews *news, const PtAnnotationOptions *options, const PtHeader *header,
                       const PtGrid *grid, GError **error) {
  news->annotations = pt_annotations_read(options, header, grid, error);
  news->grid = *grid;
  return news->annotations != NULL;
}

void pt_news_read(PtNews *news, PtIntake *intake) {
  while (news->annotations && news->read < news->forgotten + news->items->len) {
    PtUnpack item = pt_unpack_bytes(news->items->pdata[news->read++ - news->forgotten]);
    const char *fields[PT_EVENT_FIELDS];
    PtRecord record = {"event", news->read, pt_unpack_text(&item), fields};
    g_autoptr(GError) error = NULL;
    for (int i = 0; i < PT_EVENT_FIELDS; i++)
      fields[i] = pt_unpack_text(&item);
    if (!news->annotations->events)
      news->annotations->events = pt_events_new();
    if (!pt_events_add(news->annotations->events, &record, &news->grid, news->read, &error)) {
      intake->counts[PT_COUNT_REJECTED]++;
      pt_intake_note(intake, "%s; it is left out", error->message);
    }
  }
}
