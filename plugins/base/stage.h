/* The base class of every element. It owns the pads, caps, properties, state changes and error
 * posting; a subclass fills in a PtStageInfo and ends with PT_DEFINE_STAGE().
 *
 * open() and close() run on the application's thread, and the others on the streaming thread.
 * Properties cannot change while streaming, so all may read them without a lock. */
#pragma once

#include "core/series/ticket.h"
#include "plugins/base/batch.h"
#include "plugins/base/messages.h"
#include "plugins/base/property.h"

#define PT_TYPE_STAGE (pt_stage_get_type())
G_DECLARE_DERIVABLE_TYPE(PtStage, pt_stage, PT, STAGE, GstElement)

typedef enum {
  PT_FLOW_FILTER, /* process() adds names to a batch, which then goes on */
  PT_FLOW_PARSE,  /* takes bytes and pushes batches */
  PT_FLOW_GATHER, /* takes batches and pushes new ones */
  PT_FLOW_FORMAT, /* takes batches and pushes bytes */
  PT_FLOW_SINK,
  PT_FLOW_SOURCE,  /* create() makes each batch (see source.h), or run() pushes them */
  PT_FLOW_REGROUP, /* takes batches and pushes more or fewer, which keep their names */
} PtFlow;

typedef struct {
  const char *name;  /* in a batch */
  const char *maker; /* the element to suggest if it is missing */
} PtNeed;

#define PT_MAX_NEEDS 8

typedef struct {
  const char *title, *description;
  PtFlow flow;
  PtNeed reads[PT_MAX_NEEDS];
  const char *writes; /* "a,b" */
  gboolean in_chain;  /* a model trained with it names it, between the encoder and the decoder */
  const PtProperty *properties; /* ends with one that has no name */

  /* Slow set-up, on the way to READY and again if a property has changed since. */
  gboolean (*open)(gpointer self, GError **error);
  void (*close)(gpointer self);
  /* Forgets the stream so far. */
  void (*reset)(gpointer self);
  /* Once downstream has its caps, and before any buffer. */
  gboolean (*begin)(gpointer self, GError **error);
  /* Returning FALSE with no error means that a push was refused. */
  gboolean (*process)(gpointer self, GstBuffer *buffer, GError **error);
  /* A source's windows for one batch, as a function of the ticket's seed and kind alone. There are
   * `ticket->ranks` times as many as usual, and those that pt_ticket_takes() denies may be NULL. */
  GPtrArray *(*create)(gpointer self, const PtTicket *ticket, GError **error);
  /* A live source's whole stream. It returns soon after `stop` is cancelled. */
  gboolean (*run)(gpointer self, GCancellable *stop, GError **error);
  /* At the end of the stream. */
  gboolean (*finish)(gpointer self, GError **error);
  /* Fills in a question; FALSE passes it on. The stage may be closed, but does not close or
   * reset meanwhile. */
  gboolean (*answer)(gpointer self, GstStructure *question);
  /* The media type of a PT_FLOW_FORMAT stage's bytes. */
  const char *(*media_type)(gpointer self);
  /* A second sink pad, on request. process_side() runs on that pad's thread, and is given NULL when
   * its stream ends. Nothing from the pad goes downstream. */
  const char *side_pad;
  gboolean (*process_side)(gpointer self, GstBuffer *batch, GError **error);
} PtStageInfo;

struct _PtStageClass {
  GstElementClass parent;
  const PtStageInfo *info;
};

/* Defines `prefix`_get_type() for a struct `Type` that starts with a PtStage. */
#define PT_DEFINE_STAGE(Type, prefix, info)                                      \
  GType prefix##_get_type(void) {                                                \
    static gsize type;                                                           \
    if (g_once_init_enter(&type))                                                \
      g_once_init_leave(&type, pt_stage_register(#Type, sizeof(Type), &(info))); \
    return type;                                                                 \
  }

GType pt_stage_register(const char *name, gsize size, const PtStageInfo *info);

/* Takes recorded properties from `model`, a PtModel. The base class does this for a batch's. */
gboolean pt_stage_use_model(gpointer self, gpointer model, GError **error);

/* Takes `buffer`. FALSE if downstream wants no more. */
gboolean pt_stage_push(gpointer self, GstBuffer *buffer);

/* For a stage that pushes from a thread of its own: hands that thread's `flow` upstream, from
 * process(). It is FALSE. */
gboolean pt_stage_refuse(gpointer self, GstFlowReturn flow);

/* Asks the stages downstream to fill in `question`; a sink asks those upstream. */
gboolean pt_stage_ask(gpointer self, GstStructure **question);

/* Figures for the element's `stats` property and for /metrics, from any thread. A count's name ends
 * in "_total". */
void pt_stage_count(gpointer self, const char *name, double more);
void pt_stage_gauge(gpointer self, const char *name, double value);

/* A question that a model answers with the int fields "context" (the most steps it reads), "reach"
 * (the steps of one pass), "patch" (steps to a token), and a budget for each batch in "tokens" or,
 * if that is absent, in "rows". The boolean "fills-gaps" says that it was trained on masked blocks,
 * and "fixed-lengths" that its context and reach are the lengths to use unless the user says. */
#define PT_LIMITS_QUESTION "pythia-limits"

/* A question that the base class answers, with nothing, for a stage that reads "forecasts". */
#define PT_FORECASTS_QUESTION "pythia-reads-forecasts"

/* A question that is answered, with nothing, by a stage that lets events change forecasts. */
#define PT_EVENTS_QUESTION "pythia-reads-events"

/* A question that is answered, with nothing, by a stage that acts on each sample as it comes. */
#define PT_PROMPT_QUESTION "pythia-wants-rows-at-once"

/* A question that a trainer answers with the fields of a PtTraining. No answer means inference. */
#define PT_TRAINING_QUESTION "pythia-training"

/* A question that a model answers with the string field "chain", as in pt_manifest_chain(). */
#define PT_CHAIN_QUESTION "pythia-chain"

/* A question that a stage with a journal answers with the string "identity", which lasts as long as
 * the journal, and the GBytes "receipts": the newest PT_RECEIPTS_KEPT that it holds, oldest first.
 */
#define PT_STATE_QUESTION "pythia-state"
#define PT_RECEIPTS_KEPT 60000 /* fewer than MQTT has packet numbers */

/* A question that is answered, with nothing, by a stage that wants a live stream's "arrivals". */
#define PT_ARRIVALS_QUESTION "pythia-wants-arrivals"

/* A question from a sink, which a model answers with the PtModel "model". A pipeline whose context
 * of this name has that field runs the same model, instead of loading one. */
#define PT_MODEL_QUESTION "pythia-model"
