/* seriesdemosrc: made-up sensors that report once a second, starting with some minutes of their
 * past.
 *
 *   seriesdemosrc ! serieswindow mode=live realtime=true stride=1 ! pythiaforecast !
 * forecastwebsink */
#include "core/series/messages.h"
#include "plugins/base/stage.h"

#include <math.h>

#define PAST_SECONDS 400
#define SPIKE_CHANCE 0.002

/* Every so many seconds the pump is boosted, which is announced to a model that reads events. */
#define BOOST_PERIOD 150
#define BOOST_NOTICE 40
#define BOOST_SECONDS 20

typedef struct {
  const char *name;
  enum { WAVE, SAW, SWITCH, PEAKS } shape;
  int period; /* in seconds */
  double level, swing, noise;
  double boost;
} Sensor;

static const Sensor sensors[] = {
    {"boiler/temperature", WAVE, 45, 72, 6, 0.5}, {"compressor/power", SWITCH, 40, 14, 9, 0.5},
    {"gate/vehicles", PEAKS, 60, 6, 30, 1.5},     {"pump/flow", WAVE, 30, 120, 10, 2, 40},
    {"tank/level", SAW, 50, 55, 30, 0.8},         {"turbine/vibration", WAVE, 12, 2.4, 0.3, 0.12},
};

typedef struct {
  PtStage parent;
  int count, seed;
} PtDemoSource;

static const PtProperty properties[] = {
    {"sensors", PT_INTEGER, offsetof(PtDemoSource, count), "6", "How many there are", 1, 100000},
    {"seed", PT_INTEGER, offsetof(PtDemoSource, seed), "42", "Decides the noise", 0, G_MAXINT},
    {0},
};

static double shape_at(const Sensor *sensor, gint64 second) {
  double phase = (double)(second % sensor->period) / sensor->period, wave = sin(2 * G_PI * phase);
  switch (sensor->shape) {
  case SAW:
    return phase < 0.8 ? 1 - phase / 0.4 : (phase - 0.9) * 10;
  case SWITCH:
    return tanh(8 * (wave - 0.3));
  case PEAKS:
    return pow(wave, 6) * (wave > 0 ? 1 : 0.6);
  default:
    return wave;
  }
}

static double measure(const Sensor *sensor, gint64 second, GRand *random) {
  double drift = 0.2 * sin((double)second / (1.7 * sensor->period));
  double spike = g_rand_double(random) < SPIKE_CHANCE ? 10 : 0;
  return sensor->level + sensor->swing * (shape_at(sensor, second) + drift) +
         sensor->noise * (pt_random_normal(random) + spike);
}

/* `members` are those of a JSON object. */
static gboolean add_message(PtMessages *messages, const char *id, const char *members,
                            gint64 second, GError **error) {
  g_autofree char *payload =
      g_strdup_printf("{\"time\": %" G_GINT64_FORMAT ", %s}", second, members);
  return pt_messages_add(messages, &(PtMessage){id, payload, strlen(payload)}, error);
}

static gboolean announce(PtMessages *messages, const char *id, gint64 second, GError **error) {
  PtTime time = {(second + BOOST_NOTICE) * PT_SECOND, 0, PT_NOTATION_UTC};
  g_autofree char *start = pt_time_to_string(time);
  time.time += BOOST_SECONDS * PT_SECOND;
  g_autofree char *end = pt_time_to_string(time);
  g_autofree char *members = g_strdup_printf(
      "\"text\": \"Demand will surge during the flush\", \"start\": \"%s\", \"end\": \"%s\"", start,
      end);
  return add_message(messages, id, members, second, error);
}

static gboolean report(PtMessages *messages, guint index, gint64 second, gboolean events,
                       GRand *random, GError **error) {
  const Sensor *sensor = sensors + index % G_N_ELEMENTS(sensors);
  guint site = index / G_N_ELEMENTS(sensors);
  g_autofree char *id =
      site ? g_strdup_printf("site%u/%s", site, sensor->name) : g_strdup(sensor->name);
  double boost = events && second % BOOST_PERIOD < BOOST_SECONDS ? sensor->boost : 0;
  char value[G_ASCII_DTOSTR_BUF_SIZE];
  g_ascii_formatd(value, sizeof value, "%.4g",
                  MAX(0, boost + measure(sensor, second + 7 * site, random)));
  g_autofree char *member = g_strconcat("\"value\": ", value, NULL);
  gboolean due = events && sensor->boost && (second + BOOST_NOTICE) % BOOST_PERIOD == 0;
  return add_message(messages, id, member, second, error) &&
         (!due || announce(messages, id, second, error));
}

static void sleep_until(gint64 second, GCancellable *stop) {
  GPollFD fd;
  gint64 wait = second * PT_SECOND - g_get_real_time();
  if (wait <= 0 || !g_cancellable_make_pollfd(stop, &fd))
    return;
  g_poll(&fd, 1, (int)(MIN(wait, PT_SECOND) / 1000) + 1);
  g_cancellable_release_fd(stop);
}

static gboolean run(gpointer stage, GCancellable *stop, GError **error) {
  PtDemoSource *self = stage;
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_EVENTS_QUESTION);
  gboolean events = pt_stage_ask(self, &question);
  g_autoptr(PtMessages) messages = pt_messages_new(&(PtReadOptions){.time_unit = PT_UNIT_S});
  g_autoptr(GRand) random = pt_random_new(self->seed, "seriesdemosrc");
  gint64 start = g_get_real_time() / PT_SECOND;
  for (gint64 second = start - PAST_SECONDS; !g_cancellable_is_cancelled(stop); second++) {
    for (int i = 0; i < self->count; i++)
      if (!report(messages, i, second, events, random, error))
        return FALSE;
    /* A few sensors' past goes as one batch, so that the first forecast has all of it. */
    if (second < start && self->count <= 100)
      continue;
    g_autoptr(PtTable) table = pt_messages_take(messages);
    GstBuffer *batch = pt_batch_new();
    pt_batch_set(batch, "samples", pt_table_get_type(), table);
    if (!pt_stage_push(self, batch))
      return FALSE;
    sleep_until(second + 1, stop);
  }
  return TRUE;
}

static const PtStageInfo info = {
    .title = "Synthetic live sensors",
    .description = "Makes up the samples of a small plant, in real time",
    .flow = PT_FLOW_SOURCE,
    .writes = "samples",
    .properties = properties,
    .run = run,
};

PT_DEFINE_STAGE(PtDemoSource, pt_demo_source, info)
