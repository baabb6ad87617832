#include "core/series/lines.h"

#include <errno.h>

#define GZIP_FIRST_BYTE 0x1f
#define BLOCK (64 * 1024)

/* After an offer of lines in bulk is declined, so many go one by one. */
#define LINES_BETWEEN_OFFERS 32

struct PtLines {
  PtFaults *faults;
  PtLineFunc on_line;
  gpointer data;

  PtBulkFunc on_bulk;
  gpointer bulk_data;
  guint next_offer; /* a line */

  gboolean begun;
  GConverter *gzip;
  gboolean inside_gzip; /* a member has begun and not ended */

  GIConv iconv;       /* NULL for UTF-8 */
  GString *undecoded; /* the start of a character */

  GString *text; /* of the line in hand */
  guint line;
  gboolean unusual; /* it has a zero byte, or one that is not ASCII */
  gboolean dropped; /* it was too long */
  gboolean after_return;
};

PtLines *pt_lines_new(PtFaults *faults, const char *encoding, PtLineFunc on_line, gpointer data) {
  PtLines *lines = g_new(PtLines, 1);
  *lines = (PtLines){
      faults,   on_line, data, .undecoded = g_string_new(NULL), .text = g_string_new(NULL),
      .line = 1};
  GIConv iconv = encoding ? g_iconv_open("UTF-8", encoding) : NULL;
  if (iconv != (GIConv)-1)
    lines->iconv = iconv;
  else
    g_set_error(&faults->error, PT_ERROR, PT_ERROR_SETTING,
                "the encoding \"%s\" is unknown; `iconv -l` lists the names", encoding);
  return lines;
}

void pt_lines_free(PtLines *lines) {
  g_clear_object(&lines->gzip);
  if (lines->iconv)
    g_iconv_close(lines->iconv);
  g_string_free(lines->undecoded, TRUE);
  g_string_free(lines->text, TRUE);
  g_free(lines);
}

void pt_lines_offer_bulk(PtLines *lines, PtBulkFunc on_bulk, gpointer data) {
  lines->on_bulk = on_bulk;
  lines->bulk_data = data;
}

static gsize offer(PtLines *lines, const char *text, gsize size) {
  if (!lines->on_bulk || lines->text->len > 0 || lines->dropped || lines->line < lines->next_offer)
    return 0;
  gsize used = lines->on_bulk(lines->bulk_data, text, size, &lines->line);
  lines->next_offer = lines->line + (used ? 1 : LINES_BETWEEN_OFFERS);
  return used;
}

static void end_line(PtLines *lines) {
  GString *text = lines->text;
  gsize mark = pt_byte_order_mark(text->str, text->len);
  if (lines->unusual && !g_utf8_validate_len(text->str, text->len, NULL))
    pt_fault(lines->faults, lines->line,
             "this %s; save the file as UTF-8, or give --encoding, such as windows-1252 or utf-16",
             strlen(text->str) < text->len ? "line has a zero byte, which UTF-8 text has not"
                                           : "is not UTF-8 text");
  else if (!lines->dropped)
    lines->on_line(lines->data, text->str + mark, text->len - mark, lines->line);
  g_string_truncate(text, 0);
  lines->unusual = lines->dropped = FALSE;
  lines->line++;
}

static void extend_line(PtLines *lines, const char *text, gsize size) {
  if (!lines->dropped && lines->text->len + size > PT_MAX_LINE_BYTES) {
    pt_fault(lines->faults, lines->line,
             "this line is longer than 16 MiB; give each row a line of its own");
    g_string_truncate(lines->text, 0);
    lines->dropped = TRUE;
  }
  if (!lines->dropped)
    g_string_append_len(lines->text, text, (gssize)size);
}

static void split(PtLines *lines, const char *text, gsize size) {
  for (const char *end = text + size; text < end && !lines->faults->error;) {
    if (lines->after_return && *text == '\n')
      text++;
    text += offer(lines, text, end - text);
    const char *at = text;
    for (; at < end; at++)
      if (G_UNLIKELY((signed char)*at <= '\r')) {
        if (*at == '\n' || *at == '\r')
          break;
        lines->unusual |= (signed char)*at <= 0;
      }
    extend_line(lines, text, at - text);
    lines->after_return = at < end && *at == '\r';
    if (at == end)
      return;
    end_line(lines);
    text = at + 1;
  }
}

static void decode(PtLines *lines, const char *bytes, gsize size) {
  if (!lines->iconv) {
    split(lines, bytes, size);
    return;
  }
  char text[4096], *next = g_string_append_len(lines->undecoded, bytes, (gssize)size)->str;
  gsize left = lines->undecoded->len;
  for (int failure = E2BIG; failure == E2BIG && !lines->faults->error;) {
    char *end = text;
    gsize room = sizeof text;
    failure = g_iconv(lines->iconv, &next, &left, &end, &room) == (gsize)-1 ? errno : 0;
    split(lines, text, end - text);
    if (failure == EILSEQ)
      pt_fault_fatal(lines->faults, lines->line,
                     "this is not text in the encoding given; check --encoding");
  }
  g_string_erase(lines->undecoded, 0, next - lines->undecoded->str);
}

static void inflate(PtLines *lines, const char *bytes, gsize size) {
  g_autofree char *text = g_malloc(BLOCK);
  for (gsize used = 0, made = 0; (size > 0 || made == BLOCK) && !lines->faults->error;
       bytes += used, size -= used) {
    g_autoptr(GError) failure = NULL;
    GConverterResult result =
        g_converter_convert(lines->gzip, bytes, size, text, BLOCK, 0, &used, &made, &failure);
    if (failure && failure->code != G_IO_ERROR_PARTIAL_INPUT)
      pt_fault_fatal(lines->faults, lines->line, "the gzip data is damaged");
    if (failure)
      return;
    decode(lines, text, made);
    lines->inside_gzip = result != G_CONVERTER_FINISHED;
    if (!lines->inside_gzip)
      g_converter_reset(lines->gzip);
  }
}

void pt_lines_feed(PtLines *lines, const char *bytes, gsize size) {
  if (size == 0)
    return;
  if (!lines->begun && bytes[0] == GZIP_FIRST_BYTE)
    lines->gzip = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  lines->begun = TRUE;
  (lines->gzip ? inflate : decode)(lines, bytes, size);
}

void pt_lines_feed_file(PtLines *lines, const char *path) {
  PtFaults *faults = lines->faults;
  g_autoptr(GFile) file = g_file_new_for_path(path);
  g_autoptr(GFileInputStream) stream =
      faults->error ? NULL : g_file_read(file, NULL, &faults->error);
  g_autofree char *block = g_malloc(BLOCK);
  for (gssize size = 1; size > 0 && !faults->error;) {
    size = g_input_stream_read(G_INPUT_STREAM(stream), block, BLOCK, NULL, &faults->error);
    pt_lines_feed(lines, block, MAX(size, 0));
  }
}

void pt_lines_flush(PtLines *lines) {
  if (lines->inside_gzip)
    pt_fault_fatal(lines->faults, lines->line, "the gzip data is truncated");
  if (lines->undecoded->len > 0)
    pt_fault_fatal(lines->faults, lines->line,
                   "the text ends inside a character; check --encoding");
  if (!lines->faults->error && (lines->text->len > 0 || lines->dropped))
    end_line(lines);
}
