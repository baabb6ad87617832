/* One series of a live stream. Its readings are loose until there are enough to show their grid
 * (settle.h). From then on its clock (clock.h) lets them into its history (history.h), from which
 * windows are cut (framing.h). */
#pragma once

#include "core/live/queue.h"
#include "core/live/shard.h"
#include "core/series/annotations.h"
#include "core/series/counter.h"

#define PT_SETTLING_ROWS 16
#define PT_MOST_LOOSE 1024
#define PT_MOST_FIELDS 4096
#define PT_MOST_LABELS 256
#define PT_LONGEST_NAME 1024

/* Times lie within this of 1970, so that sums and differences of a few stay inside 64 bits. */
#define PT_FURTHEST_TIME G_GINT64_CONSTANT(1000000000000000000)

typedef struct {
  PtFrameOptions frame;
  PtAnnotationOptions annotations;
  PtSpan stride; /* by default, the horizon */
  gboolean outcomes, realtime;
  PtShard shard;
  guint max_series;
  gsize memory;
} PtLiveOptions;

/* docs/live.md says what each counts. */
typedef enum {
  PT_COUNT_SAMPLES,
  PT_COUNT_DUPLICATE,
  PT_COUNT_LATE,
  PT_COUNT_WILD,
  PT_COUNT_REJECTED,
  PT_COUNT_FOREIGN,
  PT_COUNT_JUMPS,
  PT_COUNT_EVICTED,
  PT_COUNT_WINDOWS,
  PT_COUNT_SKIPPED,
  PT_COUNT_EVENTS,
  PT_COUNTS
} PtCount;

/* What the sensors of a stream share. */
typedef struct {
  PtLiveOptions options;
  GStrv named; /* the columns that the options name */
  guint64 counts[PT_COUNTS];
  GArray *arrivals; /* PtArrival, or NULL if nobody wants them */
  GPtrArray *notes; /* for the user */
} PtIntake;

void pt_intake_note(PtIntake *intake, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Cells are as in a PtTable, with the sensor's labels, and there is one for each field. */
typedef struct {
  PtTime time;
  gint64 heard; /* when it arrived, in real time; else 0 */
  double cells[];
} PtReading;

typedef struct {
  gint64 time; /* from pt_grid_instant() */
  double cells[];
} PtRow;

typedef enum {
  PT_FIELD_NUMBER,
  PT_FIELD_CATEGORY,
  PT_FIELD_COUNTER, /* named as one */
  PT_FIELD_DORMANT, /* unused only because it has not varied yet */
} PtFieldKind;

typedef struct {
  char *name; /* a GRefString */
  PtRole role;
  PtFieldKind kind;
  int rank;              /* orders the fields of one role */
  double constant;       /* of a dormant one, or NaN */
  gint64 first_negative; /* a cell, or G_MAXINT64 */
  PtTally tally;
  PtFold fold; /* of the rows retired in the cell `open` */
} PtField;

typedef struct {
  char *id;          /* a GRefString */
  GArray *fields;    /* PtField */
  GPtrArray *labels; /* the texts of its cells */
  gsize text_bytes;  /* of its id, names and labels */
  PtQueue loose;     /* PtReading, as they came: all of them or, once settled, the strays */
  gint64 taken;      /* readings since it began */
  gint64 restored;   /* the latest time that came from a file and may come again, or G_MININT64 */

  gboolean settled, by_rows, irregular;
  PtGrid grid;
  int usual_horizon; /* or 0 */
  int horizon, context, stride;

  /* The history: closed cells, then the open cell's folds, then rows. */
  PtQueue closed;   /* a double for each field; they end just before `open` */
  PtQueue rows;     /* PtRow, in time order unless taken by rows */
  gint64 sealed;    /* the time of the last row retired, or G_MININT64 */
  gint64 open;      /* its cell */
  gboolean partial; /* the first cell is a sum of only some of its readings */
  gint64 begun;     /* the earliest time that it has held */

  /* The clock: the latest reading that is believed. */
  gint64 clock, newest; /* its time and cell */
  gint64 heard;
  int offset;
  gint64 silence[2]; /* the times around the last gap that was longer than the context */
  int sparse;        /* how many readings in a row came far less often than the step */
  gint64 next;       /* the next origin */

  /* For roster.h and state.h. */
  GList recent, due; /* links; `data` is NULL outside a queue */
  gboolean established;
  gint64 due_since;
  gsize bytes;
  guint generation; /* of the journal file that it was last written to in full */
} PtSensor;

PtSensor *pt_sensor_new(const char *id);
void pt_sensor_free(PtSensor *sensor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtSensor, pt_sensor_free)

/* Roughly the memory that it takes. */
gsize pt_sensor_size(const PtSensor *sensor);

static inline PtField *pt_sensor_field(const PtSensor *sensor, guint index) {
  return &g_array_index(sensor->fields, PtField, index);
}

/* Its values so far are missing. */
PtField *pt_sensor_add_field(PtSensor *sensor, const char *name);

/* Whether its columns have their roles. */
gboolean pt_sensor_has_targets(const PtSensor *sensor);

/* A cell for `text`, which is missing if the sensor has too many different ones. */
double pt_sensor_label(PtSensor *sensor, const char *text);

/* Leaves it without labels, so its cells must be given new ones. */
GPtrArray *pt_sensor_steal_labels(PtSensor *sensor);

/* A cell as its field keeps it: a category's number becomes a label, and a word among numbers is
 * missing. */
double pt_sensor_admit(PtSensor *sensor, const PtField *field, double cell);

/* Sets the horizon, context and stride of a settled sensor from the options. */
void pt_sensor_measure(PtSensor *sensor, const PtLiveOptions *options);

/* The latest origin whose window is complete. With `ended`, no more readings will join a bin. */
gint64 pt_sensor_latest_origin(const PtSensor *sensor, const PtLiveOptions *options,
                               gboolean ended);
