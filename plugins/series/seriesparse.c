/* seriesparse: the bytes of a CSV file, gzipped or not, to samples.
 *
 *   filesrc location=sales.csv ! seriesparse time=week id=store,item ! serieswindow ! ... */
#include "core/series/reader.h"
#include "plugins/base/stage.h"
#include "plugins/series/reading.h"

/* Of a file. Any other source may be live, so its rows go on as they arrive. */
#define ROWS_PER_BATCH 4096

typedef struct {
  PtStage parent;
  PtReadOptions reading;
  gboolean live, datagrams, arrival_time;

  PtReader *reader;
  gboolean from_file;
} PtSeriesParse;

static const PtProperty properties[] = {
    PT_READING_PROPERTIES(PtSeriesParse),
    {"live", PT_BOOLEAN, offsetof(PtSeriesParse, live),
     .blurb = "Pass each row on at once, skip malformed lines, and take rows with text as events"},
    {"datagrams", PT_BOOLEAN, offsetof(PtSeriesParse, datagrams),
     .blurb = "The end of a buffer also ends a line"},
    {"arrival-time", PT_BOOLEAN, offsetof(PtSeriesParse, arrival_time),
     .blurb = "Give rows without a time that of their arrival, instead of numbering them"},
    {0},
};

/* NULL unless the source is a file. */
static char *name_source(PtSeriesParse *self) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(GST_ELEMENT(self), "sink");
  g_autoptr(GstQuery) query = gst_query_new_uri();
  g_autofree char *uri = NULL;
  if (gst_pad_peer_query(pad, query))
    gst_query_parse_uri(query, &uri);
  g_autofree char *path = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
  return path ? g_filename_display_basename(path) : NULL;
}

static PtReader *reader_of(PtSeriesParse *self) {
  if (!self->reader) {
    g_autofree char *source = name_source(self);
    self->from_file = source != NULL;
    self->reader = pt_reader_new(source ? source : "the input", &self->reading, 0);
  }
  return self->reader;
}

static gboolean push_rows(PtSeriesParse *self, guint least) {
  g_autoptr(PtTable) table = pt_reader_take(self->reader, least);
  if (!table)
    return TRUE;
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "samples", pt_table_get_type(), table);
  return pt_stage_push(self, batch);
}

static gboolean process(gpointer self, GstBuffer *buffer, GError **error) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
    return pt_fail(error, PT_ERROR_PIPELINE, "seriesparse cannot read this kind of buffer");
  gboolean read = pt_reader_feed(reader_of(self), (const char *)map.data, map.size, error);
  gst_buffer_unmap(buffer, &map);
  return read && push_rows(self, ((PtSeriesParse *)self)->from_file ? ROWS_PER_BATCH : 1);
}

static gboolean finish(gpointer self, GError **error) {
  return pt_reader_finish(reader_of(self), error) && push_rows(self, 0);
}

static void reset(gpointer stage) {
  PtSeriesParse *self = stage;
  g_clear_pointer(&self->reader, pt_reader_free);
}

static const PtStageInfo info = {
    .title = "Time series parser",
    .description = "Reads CSV, gzipped or not",
    .flow = PT_FLOW_PARSE,
    .writes = "samples",
    .properties = properties,
    .reset = reset,
    .process = process,
    .finish = finish,
};

PT_DEFINE_STAGE(PtSeriesParse, pt_series_parse, info)
