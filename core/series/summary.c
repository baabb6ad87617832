#include "core/series/summary.h"

#include "core/series/cells.h"
#include "core/series/cut.h"

#include <math.h>

#define NAMES_DESCRIBED 8
#define LEAST_STRANDING 100 /* steps */

/* Over all the series. Steps are those of the first target. */
typedef struct {
  gint64 rows, forgotten, repeats, absent, empty, unfinished, other_steps;
  const PtSeries *stranded; /* one whose last rows lie more than a context after the rest */
  gboolean offsets_change;
  gboolean clock_went_back; /* or so it seems: local times repeat, but only at night */
} Census;

static gboolean is_night(PtTime time) {
  gint64 clock = pt_floor_remainder(pt_time_wall(time), PT_DAY);
  return time.notation == PT_NOTATION_LOCAL && clock >= PT_HOUR && clock < 4 * PT_HOUR;
}

static void count_series(Census *census, const PtFrame *frame, const PtSeries *series) {
  const GArray *samples = series->history;
  gint64 cells = 0, valued = 0, last_valued = G_MININT64;
  for (guint i = 0; i < samples->len; i++) {
    gint64 cell = g_array_index(samples, PtSample, i).cell;
    PtTime time = pt_sample_stamp(frame, samples, i)->time;
    cells += i == 0 || cell != g_array_index(samples, PtSample, i - 1).cell;
    if (cell != last_valued &&
        !isnan(pt_sample_value(frame, samples, i, pt_frame_column(frame, 0)))) {
      last_valued = cell;
      valued++;
    }
    census->offsets_change |= time.offset != series->grid.anchor.offset;
    if (i > 0 && !frame->by_rows && time.time == pt_sample_time(frame, series, i - 1)) {
      census->repeats++;
      census->clock_went_back &= is_night(time);
    }
  }
  guint earlier = pt_samples_through(samples, pt_series_last(series) - series->context);
  if (earlier > PT_TELLING_ROWS && samples->len - earlier < PT_TELLING_ROWS && !series->irregular &&
      g_array_index(samples, PtSample, earlier).cell -
              g_array_index(samples, PtSample, earlier - 1).cell >
          MAX(series->context / 2, LEAST_STRANDING))
    census->stranded = series;
  census->rows += samples->len;
  census->forgotten += series->forgotten;
  census->absent += pt_series_last(series) - pt_series_first(series) + 1 - cells;
  census->empty += cells - valued;
  census->unfinished += series->unfinished;
  census->other_steps += !pt_step_equal(series->grid.step, pt_frame_series(frame, 0)->grid.step);
}

static void add_count(GPtrArray *remarks, gint64 count, const char *noun, const char *rest) {
  if (count > 0)
    g_ptr_array_add(remarks, g_strdup_printf("%" G_GINT64_FORMAT " %s%s %s", count, noun,
                                             count == 1 ? "" : "s", rest));
}

static void append_remarks(GString *text, const PtFrame *frame, const Census *census,
                           PtFoldRule rule) {
  static const char *const repeats[] = {"averaged", "added up", "cut to the last",
                                        "cut to the largest"};
  g_autoptr(GPtrArray) remarks = g_ptr_array_new_null_terminated(0, g_free, TRUE);
  gboolean zoned = pt_frame_series(frame, 0)->grid.zone != NULL;
  if (census->forgotten)
    add_count(remarks, census->rows, "row", "kept");
  add_count(remarks, frame->wordy, "other", "left out for holding only words");
  add_count(remarks, census->other_steps, "other", "at another step");
  add_count(remarks, census->repeats, "repeated time",
            rule.over_time ? "cut to the last" : repeats[rule.aggregate]);
  if (census->repeats && census->clock_went_back && !zoned)
    g_ptr_array_add(remarks, g_strdup("if the clock went back, give --timezone"));
  if (census->offsets_change && !zoned)
    g_ptr_array_add(remarks, g_strdup("the last offset is kept unless --timezone is given"));
  if (rule.gaps == PT_GAPS_MISSING)
    add_count(remarks, census->absent + census->empty, "step", "missing");
  else
    add_count(remarks, census->absent, "step",
              rule.gaps == PT_GAPS_ZERO ? "without a row taken as 0" : "without a row held");
  if (census->stranded) {
    const GArray *samples = census->stranded->history;
    g_ptr_array_add(remarks,
                    g_strdup_printf("line %u is so much later than most that they go unread",
                                    pt_sample_stamp(frame, samples, samples->len - 1)->line));
  }
  add_count(remarks, census->unfinished, "unfinished last step", "left out");
  add_count(remarks, frame->table->infinities, "infinite value", "taken as missing");
  g_autofree char *list = remarks->len ? g_strjoinv("; ", (char **)remarks->pdata) : NULL;
  if (list)
    g_string_append_printf(text, " (%s)", list);
}

static gboolean is_counter(const PtFrame *frame, const PtSeries *series, guint column) {
  PtCut cut = {series, pt_series_last(series), .context = series->context};
  return pt_cut_finds_counter(frame, &cut, column);
}

static void append_grid(GString *text, const PtFrame *frame, PtFoldRule rule) {
  static const char *const verbs[] = {"averaged over", "summed over", "taking the last of",
                                      "taking the largest of"};
  const PtSeries *first = pt_frame_series(frame, 0);
  gboolean plain = first->grid.anchor.notation == PT_NOTATION_NUMBER;
  g_autofree char *step =
      plain ? pt_time_to_string((PtTime){.time = llround(pt_step_length(first->grid.step))})
            : pt_step_to_string(first->grid.step);
  if (frame->by_rows)
    g_string_append(text, " taken as consecutive steps");
  else if (first->grid.binned)
    g_string_append_printf(text, "%s %s%s each %s", first->irregular ? " at irregular times," : "",
                           rule.over_time ? "held until the next and " : "", verbs[rule.aggregate],
                           step);
  else if (!plain)
    g_string_append_printf(text, ", one every %s", step);
  if (first->grid.zone)
    g_string_append_printf(text, " in %s", g_time_zone_get_identifier(first->grid.zone));
}

static gboolean has_role(const PtFrame *frame, guint column, PtRole role) {
  return pt_frame_column(frame, column)->role == role;
}

static gboolean has_counter(const PtFrame *frame, guint column, PtRole role) {
  for (guint s = 0; has_role(frame, column, role) && s < frame->series->len; s++)
    if (is_counter(frame, pt_frame_series(frame, s), column))
      return TRUE;
  return FALSE;
}

static void append_names(GString *text, const PtFrame *frame, const char *lead,
                         gboolean (*is_listed)(const PtFrame *, guint, PtRole), PtRole role) {
  int count = 0;
  for (guint i = 0; i < frame->columns->len; i++)
    if (is_listed(frame, i, role) && count++ < NAMES_DESCRIBED)
      g_string_append_printf(text, "%s%s", count == 1 ? lead : ", ", frame->names[i]);
  if (count > NAMES_DESCRIBED)
    g_string_append_printf(text, " and %d more", count - NAMES_DESCRIBED);
}

char *pt_frame_describe(const PtFrame *frame, const char *task) {
  const PtSeries *first = pt_frame_series(frame, 0);
  PtFoldRule rule = pt_column_track(frame, first, 0, is_counter(frame, first, 0)).rule;
  Census census = {.clock_went_back = TRUE};
  for (guint i = 0; i < frame->series->len; i++)
    count_series(&census, frame, pt_frame_series(frame, i));
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%" G_GINT64_FORMAT " row%s", census.rows + census.forgotten,
                  census.rows == 1 ? "" : "s");
  if (frame->series->len > 1)
    g_string_append_printf(text, " of %u series", frame->series->len);
  append_grid(text, frame, rule);
  append_remarks(text, frame, &census, rule);
  g_string_append_printf(text, "; %s", task);
  append_names(text, frame, " ", has_role, PT_ROLE_TARGET);
  append_names(text, frame, "; counters (which never fall) in ", has_counter, PT_ROLE_TARGET);
  append_names(text, frame, "; covariates ", has_role, PT_ROLE_PAST);
  append_names(text, frame, "; known ahead ", has_role, PT_ROLE_KNOWN);
  return g_string_free(text, FALSE);
}
