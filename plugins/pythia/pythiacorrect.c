/* pythiacorrect: the world state w, which is the prediction corrected by the context (equation 1).
 * With steer=true it also reads what each scheduled event does, for pythiadecode to apply.
 *
 *   ... ! pythiapredict ! textembed ! pythiacontext ! pythiacorrect ! pythiadecode ! ... */
#include "core/model/model.h"
#include "core/pythia/correction.h"
#include "core/pythia/steering.h"
#include "plugins/base/stage.h"

/* A run says how it read this many texts. */
#define MOST_NOTES 8
#define LONGEST_NOTE 60

typedef struct {
  PtStage parent;
  gboolean steer;
  double doubt;
  GHashTable *noted; /* texts */
} PtCorrect;

static const PtProperty properties[] = {
    {"steer", PT_BOOLEAN, offsetof(PtCorrect, steer),
     .blurb = "Let scheduled events scale the steps that they cover", .record = PT_RECORD_DEFAULT},
    {"doubt", PT_REAL, offsetof(PtCorrect, doubt), "0.2",
     "An event steers only if it is less likely than this to have no effect", 0, 1,
     .record = PT_RECORD_DEFAULT},
    {0},
};

static gboolean open_correct(gpointer stage, G_GNUC_UNUSED GError **error) {
  ((PtCorrect *)stage)->noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return TRUE;
}

static void close_correct(gpointer stage) {
  g_clear_pointer(&((PtCorrect *)stage)->noted, g_hash_table_unref);
}

static gboolean answer(G_GNUC_UNUSED gpointer self, GstStructure *question) {
  return gst_structure_has_name(question, PT_EVENTS_QUESTION);
}

static void note_readings(PtCorrect *self, const GArray *readings) {
  for (guint i = 0; i < readings->len && g_hash_table_size(self->noted) < MOST_NOTES; i++) {
    const PtEventReading *reading = &g_array_index(readings, PtEventReading, i);
    if (reading->pinned || !g_hash_table_add(self->noted, g_strdup(reading->text)))
      continue;
    g_autofree char *text = pt_quote_text(reading->text, LONGEST_NOTE);
    g_autofree char *meaning = pt_event_reading_describe(reading);
    pt_post_note(self, "read %s as %s", text, meaning);
  }
}

static gboolean read_schedule(PtCorrect *self, GstBuffer *batch, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  const PtContext *context = pt_batch_get(batch, "context");
  const PtTicket *ticket = pt_batch_get(batch, "ticket");
  gboolean learning = pt_store_rate(model->store, "reader") > 0;
  /* A run that met no scheduled event has left no reader. */
  if (!self->steer || !context->heeds_events ||
      !(learning || pt_store_has(model->store, "reader.")))
    return TRUE;
  const PtTicket *noise = learning && ticket && !ticket->validation ? ticket : NULL;
  PtEventReader reader = {model->store, pt_batch_get(batch, "texts"), self->doubt, noise};
  g_autoptr(PtSteering) steering = pt_steering_new(&reader, pt_batch_get(batch, "windows"));
  if (!steering || !pt_buffer_check(steering->scores->buffer, error))
    return !steering;
  if (!ticket && !model->store->rules)
    note_readings(self, steering->readings);
  pt_batch_set(batch, "steering", pt_steering_get_type(), steering);
  return TRUE;
}

static gboolean process(gpointer self, GstBuffer *batch, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  g_autoptr(PtCorrection) correction = pt_correction_new(
      model->store, pt_batch_get(batch, "queries"), pt_batch_get(batch, "context"));
  g_autoptr(PtTensor) world = pt_correct(correction, pt_batch_get(batch, "prediction"));
  pt_batch_set(batch, "correction", pt_correction_get_type(), correction);
  pt_batch_set(batch, "world", pt_tensor_get_type(), world);
  return pt_buffer_check(world->buffer, error) && read_schedule(self, batch, error);
}

static const PtStageInfo info = {
    .title = "Pythia correction",
    .description = "Corrects the prediction by the context",
    .flow = PT_FLOW_FILTER,
    .reads = {{"prediction", "pythiapredict"},
              {"context", "pythiacontext, poolcontext or nullcontext"},
              {"model", "pythiapatch"}},
    .writes = "correction,world,steering",
    .in_chain = TRUE,
    .properties = properties,
    .open = open_correct,
    .close = close_correct,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtCorrect, pt_correct, info)
