/* seriesparse: the bytes of CSV, JSON Lines or InfluxDB's line protocol, gzipped or not, to
 * samples.
 *
 *   filesrc location=sales.csv ! seriesparse time=week id=store,item ! serieswindow ! ...
 *   udpsrc port=8089 ! seriesparse live=true datagrams=true ! serieswindow mode=live ! ... */
#include "core/series/reader.h"
#include "plugins/base/reading.h"
#include "plugins/base/stage.h"

/* Of a file. The rows of any other source go on as soon as they are read. */
#define ROWS_PER_BATCH 4096

typedef struct {
  PtStage parent;
  PtReadOptions reading;
  gboolean live, datagrams, arrival_time;

  PtReader *reader;
  gboolean from_file;
  guint64 skipped;
} PtSeriesParse;

#define FIELD(name) offsetof(PtSeriesParse, name)

static const PtProperty properties[] = {
    PT_READING_PROPERTIES(PtSeriesParse),
    {"live", PT_BOOLEAN, FIELD(live),
     .blurb = "Pass each row on at once, skip malformed lines, and take rows with text as events"},
    {"datagrams", PT_BOOLEAN, FIELD(datagrams), .blurb = "The end of a buffer also ends a line"},
    {"arrival-time", PT_BOOLEAN, FIELD(arrival_time),
     .blurb = "Give rows without a time that of their arrival, instead of numbering them"},
    {0},
};

/* NULL unless the source is a file. */
static char *find_path(PtSeriesParse *self) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(GST_ELEMENT(self), "sink");
  g_autoptr(GstQuery) query = gst_query_new_uri();
  g_autofree char *uri = NULL;
  if (gst_pad_peer_query(pad, query))
    gst_query_parse_uri(query, &uri);
  return uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
}

static PtReader *reader_of(PtSeriesParse *self) {
  if (!self->reader) {
    g_autofree char *path = find_path(self);
    g_autofree char *source = path ? g_filename_display_basename(path) : g_strdup("the input");
    self->from_file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GstStructure) question = gst_structure_new_empty(PT_PROMPT_QUESTION);
    gboolean prompt = !self->from_file && (self->live || pt_stage_ask(self, &question));
    PtReadFlags flags = (self->live ? PT_READ_LIVE : 0) | (prompt ? PT_READ_PROMPTLY : 0);
    self->reader = pt_reader_new(source, &self->reading, flags);
  }
  return self->reader;
}

/* A note tells of the first malformed line, and again whenever there are ten times as many. */
static void count_skipped(PtSeriesParse *self) {
  g_autofree char *reason = NULL;
  guint64 more = pt_reader_take_skipped(self->reader, &reason), next = 1;
  if (more == 0)
    return;
  while (next <= self->skipped)
    next *= 10;
  self->skipped += more;
  pt_stage_count(self, "malformed_total", (double)more);
  if (self->skipped >= next)
    pt_post_note(self, "%s; it is skipped (malformed lines so far: %" G_GUINT64_FORMAT ")", reason,
                 self->skipped);
}

static gboolean push_rows(PtSeriesParse *self, guint least) {
  count_skipped(self);
  g_autoptr(PtTable) table = pt_reader_take(self->reader, least);
  if (!table)
    return TRUE;
  GstBuffer *batch = pt_batch_new();
  pt_batch_set(batch, "samples", pt_table_get_type(), table);
  return pt_stage_push(self, batch);
}

static gboolean process(gpointer stage, GstBuffer *buffer, GError **error) {
  PtSeriesParse *self = stage;
  PtReader *reader = reader_of(self);
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
    return pt_fail(error, PT_ERROR_PIPELINE, "seriesparse cannot read this kind of buffer");
  if (self->arrival_time)
    pt_reader_set_arrival(reader, g_get_real_time());
  gboolean read = pt_reader_feed(reader, (const char *)map.data, map.size, error) &&
                  (!self->datagrams || pt_reader_end_line(reader, error));
  gst_buffer_unmap(buffer, &map);
  return read && push_rows(self, self->from_file ? ROWS_PER_BATCH : 1);
}

static gboolean finish(gpointer self, GError **error) {
  return pt_reader_finish(reader_of(self), error) && push_rows(self, 0);
}

static void reset(gpointer stage) {
  PtSeriesParse *self = stage;
  g_clear_pointer(&self->reader, pt_reader_free);
  self->skipped = 0;
}

static const PtStageInfo info = {
    .title = "Time series parser",
    .description = "Reads CSV, JSON Lines or InfluxDB's line protocol, gzipped or not",
    .flow = PT_FLOW_PARSE,
    .writes = "samples",
    .properties = properties,
    .reset = reset,
    .process = process,
    .finish = finish,
};

PT_DEFINE_STAGE(PtSeriesParse, pt_series_parse, info)
