/* Each separator is tried in turn. The commonest shape of row marks the data, the header is the row
 * above that which suits it best, and the separator that makes most rows fit their header wins. */
#include "core/series/heading.h"

#include "core/series/numbers.h"
#include "core/series/spread.h"
#include "core/series/timecolumn.h"
#include "core/series/timefields.h"

/* Only so many fields of a row are looked at. */
#define SAMPLED_FIELDS 64

typedef struct {
  PtTextRow *row;
  guint end;    /* the line after it */
  guint extent; /* as pt_row_extent() */
  gboolean after_blank, quoted;
  int date;                 /* the place of its first, or -1 */
  gboolean values, leading; /* whether it has a number, and starts with one */
  gboolean valued; /* it has a date or a number, and they do not name a wide layout's columns */
} Record;

static gboolean is_number(const char *field) {
  return pt_is_value(field) || pt_looks_like_clock(field, NULL);
}

/* As a row that has the wrong separator is. */
static gboolean is_garbled(const char *field) {
  PT_STATIC_REGEX(shape, "^[^a-z\\x80-\\xff]*\\d[^a-z\\x80-\\xff]*$|[;,|\\t]-?\\d");
  return g_regex_match(shape, field, 0, NULL);
}

gboolean pt_row_is_words(const PtTextRow *row) {
  for (guint i = 0; i < row->count; i++)
    if (is_number(row->fields[i]) || pt_looks_like_date(row->fields[i]) ||
        is_garbled(row->fields[i]))
      return FALSE;
  return TRUE;
}

gboolean pt_row_is_total(const PtTextRow *row) {
  static const char *const totals[] = {"total", "totals", "total:", "grand total", "sum", "average",
                                       "summe", "gesamt", "totale", "totaal",      NULL};
  guint first = 0;
  while (first < row->count && !*row->fields[first])
    first++;
  return pt_is_any_of(pt_row_field(row, (int)first), totals) ||
         (first > 0 && pt_is_any_of(row->fields[row->count - 1], totals));
}

const char *pt_row_repeated_name(const PtTextRow *names) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < names->count; i++)
    if (*names->fields[i] && !g_hash_table_add(seen, names->fields[i]))
      return names->fields[i];
  return NULL;
}

static void describe(Record *record) {
  PtTextRow sample = {record->row->fields, MIN(record->row->count, SAMPLED_FIELDS)};
  guint valued = 0;
  record->extent = pt_row_extent(record->row);
  record->date = -1;
  for (int i = 0; i < (int)sample.count; i++) {
    gboolean number = is_number(sample.fields[i]),
             date = !number && pt_looks_like_date(sample.fields[i]);
    record->date = date && record->date < 0 ? i : record->date;
    record->values |= number;
    record->leading |= number && i == 0;
    valued += number || date;
  }
  record->valued = valued > 0;
  if (valued > 2) {
    g_auto(PtSpread) spread = pt_spread_find(&sample);
    record->valued = valued > spread.places->len || 2 * valued <= pt_row_extent(&sample);
  }
}

static void record_clear(gpointer record) {
  g_free(((Record *)record)->row);
}

static GArray *split(const GPtrArray *lines, char separator) {
  g_auto(PtFaults) ignored = {g_strdup(""), .forgiving = TRUE};
  g_autoptr(PtSplitter) splitter = pt_splitter_new(&ignored, separator);
  GArray *records = g_array_sized_new(FALSE, FALSE, sizeof(Record), lines->len);
  g_array_set_clear_func(records, record_clear);
  for (guint i = 0, end = 0; i < lines->len; i++) {
    g_autofree char *text = g_strdup(lines->pdata[i]);
    gboolean quoted = *text == '"', comment = g_str_has_prefix(text, "# ") && separator != ' ';
    const PtTextRow *row = comment && !pt_splitter_in_quotes(splitter)
                               ? NULL
                               : pt_splitter_add(splitter, text, strlen(text), i);
    if (!row)
      continue;
    Record record = {pt_row_copy(row, NULL), i + 1, .after_blank = row->line > end,
                     .quoted = quoted};
    describe(&record);
    g_array_append_val(records, record);
    end = i + 1;
  }
  return records;
}

static gboolean resemble(const Record *a, const Record *b) {
  return a->valued && b->valued && a->date == b->date && a->leading == b->leading &&
         a->row->count == b->row->count;
}

static gboolean names_time(const Record *header, const Record *data) {
  return !header->valued && header->row->count == data->row->count &&
         pt_time_name_rank(header->row->fields[data->date]) >= 0;
}

/* Dated numbers that come twice, or under a name for times, are data whatever follows. Otherwise it
 * is the first row of the commonest shape, a date beside a number counting thrice; or `count`. */
static guint find_data(const Record *records, guint count) {
  for (guint i = 0; i < count; i++)
    if (records[i].valued && records[i].values && records[i].date >= 0 &&
        ((i + 1 < count && resemble(records + i, records + i + 1)) ||
         (i > 0 && names_time(records + i - 1, records + i))))
      return i;
  guint first = count, most = 0;
  for (guint i = count; i-- > 0;) {
    guint alike = 0;
    for (guint j = i; j < count; j++)
      alike += resemble(records + i, records + j)
                   ? 1 + 2 * (records[i].date >= 0 && records[i].values)
                   : 0;
    if (alike > most) {
      first = i;
      most = alike;
    }
  }
  return first;
}

static gboolean has_row_name(const Record *header, const Record *data) {
  return data->row->count == header->row->count + 1 && data->extent == data->row->count &&
         (data->quoted || (data->leading && data->date > 0) ||
          (header->row->count > 1 && header->quoted && data->date < 0));
}

/* Higher for a likelier header, and 0 for a title. `data` is NULL in a file without values. */
static guint rank(const Record *record, const Record *data, const char *wanted) {
  guint names = 0, timed = 0, marked = 0;
  for (guint i = 0; i < MIN(record->row->count, SAMPLED_FIELDS); i++) {
    const char *name = record->row->fields[i];
    g_autofree char *bare = g_strstrip(g_strdup(name));
    names += *name != '\0';
    timed |= pt_is_time_name(name);
    marked |= wanted && g_ascii_strcasecmp(bare, wanted) == 0;
  }
  if (!marked && data && data->extent > 1 && record->extent == 1 && !has_row_name(record, data))
    return 0;
  guint fits = !data || has_row_name(record, data) ||
               (record->row->count >= data->extent && record->extent <= data->row->count);
  guint holds = !data || record->row->count + 1 >= data->extent;
  guint preferences = marked << 4 | holds << 3 | !record->valued << 2 | (data && timed) << 1 | fits;
  return 1 + names + preferences * 2 * SAMPLED_FIELDS;
}

/* Whether `earlier` heads a table of export details, and `record` the data just below that. */
static gboolean starts_other_table(const Record *record, const Record *earlier,
                                   const Record *data) {
  return record + 1 == data && !record->valued && record->extent == data->row->count &&
         record[-1].valued && record[-1].row->count == earlier->row->count &&
         earlier->row->count != data->row->count;
}

/* Of two that rank alike, the second is a row of units unless something parts them. */
static const Record *find_header(const Record *records, guint count, const Record *data,
                                 const char *wanted) {
  const Record *best = NULL;
  guint best_rank = 0;
  gboolean parted = FALSE;
  for (const Record *record = records; record < records + count; record++) {
    guint own = rank(record, data, wanted);
    parted |= data && !wanted && (record->after_blank || record->valued);
    if (own > best_rank || (own && own == best_rank && parted && !record->valued) ||
        (own && best && starts_other_table(record, best, data))) {
      best = record;
      best_rank = own;
      parted = FALSE;
    }
  }
  return best;
}

/* Names that repeat may have their first words in the row above, as "Hi" and "Low" over "Temp". */
static PtTextRow *full_names(const Record *header, const Record *above) {
  const PtTextRow *row = header->row;
  if (!above || above->valued || above->row->count != row->count || !pt_row_repeated_name(row))
    return pt_row_copy(row, NULL);
  g_auto(GStrv) names = g_new0(char *, row->count + 1);
  for (guint i = 0; i < row->count; i++)
    names[i] = g_strstrip(g_strjoin(" ", above->row->fields[i], row->fields[i], NULL));
  return pt_row_copy(&(PtTextRow){names, row->count}, NULL);
}

static gboolean has_word(const PtTextRow *row) {
  for (guint i = 0; i < row->count; i++)
    if (*row->fields[i] && !is_number(row->fields[i]))
      return TRUE;
  return FALSE;
}

/* NumPy writes the names as a comment. Otherwise only times or a lone column explain themselves. */
static PtTextRow *invent_names(const PtFirstLines *opening, char separator, const Record *data) {
  g_autoptr(GPtrArray) comment = g_ptr_array_new();
  g_ptr_array_add(comment, (char *)(opening->comment ? opening->comment : ""));
  g_autoptr(GArray) records = split(comment, separator);
  const Record *named = (const Record *)records->data;
  guint count = data->row->count;
  if (records->len && count > 1 && named->row->count == count && !named->valued)
    return pt_row_copy(named->row, NULL);
  int time =
      data->date < 0 && count > 1 && pt_looks_like_epoch(data->row->fields[0]) ? 0 : data->date;
  if (time < 0 && count > 1)
    return NULL;
  g_auto(GStrv) names = g_new0(char *, count + 1);
  for (int i = 0; i < (int)count; i++)
    names[i] = i == time    ? g_strdup("time")
               : count <= 2 ? g_strdup("value")
                            : g_strdup_printf("column%d", i + 1);
  return pt_row_copy(&(PtTextRow){names, count}, NULL);
}

/* Two points for each row that fits the names, and one for each that is short of them. */
static guint count_fits(PtHeading *heading, const Record *records, guint count) {
  guint points = 0, short_rows = 0, rows = 0, width = heading->names->count + heading->row_names;
  guint least = pt_row_extent(heading->names) + heading->row_names;
  for (const Record *record = records; record < records + count; record++) {
    if (record->end <= heading->start || record->extent > width)
      continue;
    gboolean whole = record->row->count >= least;
    points += whole ? 2 : record->row->count > 1;
    rows += record->valued;
    short_rows += record->valued && !whole;
  }
  heading->has_rows = rows > short_rows || (rows > 0 && points > 0);
  heading->ragged = short_rows > 1;
  return points;
}

static PtHeading try_separator(const PtFirstLines *opening, char separator, guint *points) {
  g_autoptr(GArray) split_up = split(opening->lines, separator);
  const Record *records = (const Record *)split_up->data;
  guint first = find_data(records, split_up->len);
  const Record *data = first < split_up->len ? records + first : NULL;
  const Record *header = find_header(records, first, data, opening->wanted);
  PtHeading heading = {separator};
  if (header && data && header->valued && data->date >= 0 && header->date == data->date) {
    data = header;
    header = NULL;
  } else if (!header && data && data->date < 0 && has_word(data->row)) {
    header = data;
  }
  if (header) {
    heading.names = full_names(header, header > records ? header - 1 : NULL);
    heading.start = header->end;
    heading.row_names = data && has_row_name(header, data);
  } else if (data) {
    heading.names = invent_names(opening, separator, data);
    heading.start = data->row->line;
  }
  *points = heading.names ? count_fits(&heading, records, split_up->len) : 0;
  *points *= header && !header->valued ? 2 : 1;
  heading.nameless = data && !heading.names && first == 0;
  return heading;
}

PtHeading pt_heading_find(const PtFirstLines *opening) {
  guint points, most = 0, widest = 1;
  if (opening->separator >= 0)
    return try_separator(opening, (char)opening->separator, &points);
  PtHeading best = {PT_NO_SEPARATOR};
  for (const char *separator = PT_SEPARATORS " "; *separator; separator++) {
    if (*separator == ' ' && (best.names || best.nameless || opening->wanted))
      break;
    PtHeading heading = try_separator(opening, *separator, &points);
    guint width = heading.names ? heading.names->count + heading.row_names : 0;
    best.nameless |= heading.nameless && !best.names;
    if (width > 1 && (points > most || (!most && width > widest && *separator != ' ')) &&
        (*separator != ' ' || heading.has_rows)) {
      g_free(best.names);
      best = heading;
      most = points;
      widest = width;
    } else {
      g_free(heading.names);
    }
  }
  return best.names || best.nameless ? best : try_separator(opening, PT_NO_SEPARATOR, &points);
}
