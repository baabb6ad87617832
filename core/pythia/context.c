#include "core/pythia/context.h"

#include "core/pythia/features.h"
#include "core/tensor/mix.h"

#include <math.h>

enum { ENTITY, EVENT, NAME, TIME, SUMMARY, N_KINDS };

static const char *const kind_names[] = {"entity", "event", "name", "time", "summary"};

/* The inputs of one projection, and the tokens that their results are added to. */
typedef struct {
  int width;
  GArray *values; /* float */
  GArray *terms;
} Inputs;

typedef struct {
  const PtTexts *texts;
  PtEvidenceOptions options;
  Inputs inputs[N_KINDS];
  GArray *addresses;
} Builder;

static void context_clear(PtContext *context) {
  pt_tensor_unref(context->tokens);
  g_array_unref(context->addresses);
}

PT_DEFINE_SHARED(PtContext, pt_context, context_clear)

PtContext *pt_context_new(const PtTensor *tokens, GArray *addresses) {
  PtContext *context = g_atomic_rc_box_new0(PtContext);
  context->tokens = pt_tensor_ref(tokens);
  context->addresses =
      addresses ? g_array_ref(addresses) : g_array_new(FALSE, FALSE, sizeof(PtAddress));
  return context;
}

int pt_context_run_end(const PtContext *context, int first, gboolean by_patch) {
  const PtAddress *all = (const PtAddress *)context->addresses->data;
  int end = first + 1;
  while (end < (int)context->addresses->len && all[end].subject == all[first].subject &&
         (!by_patch || all[end].patch == all[first].patch))
    end++;
  return end;
}

/* Returns a zeroed row of input, whose projection goes to the newest token or to a new one. */
static float *add_input(Builder *builder, int kind, PtAddress address, gboolean new_token) {
  Inputs *inputs = builder->inputs + kind;
  guint at = inputs->values->len;
  if (new_token)
    g_array_append_val(builder->addresses, address);
  pt_terms_add(inputs->terms, (int)builder->addresses->len - 1, (int)at / inputs->width, 1);
  return &g_array_index(g_array_set_size(inputs->values, at + inputs->width), float, at);
}

static void add_text(Builder *builder, int kind, PtAddress address, const char *text) {
  const float *vector = pt_texts_find(builder->texts, text);
  float *row = add_input(builder, kind, address, TRUE);
  if (vector)
    memcpy(row, vector, builder->texts->width * sizeof(float));
}

/* Without `texts`, every text counts as embedded. */
static gboolean is_embedded(const PtTexts *texts, const char *text) {
  return text && (!texts || pt_texts_find(texts, text));
}

static gboolean uses_event(PtEvidenceOptions use, const PtTexts *texts, const PtEvent *event) {
  return use.events && (use.scheduled || isnan(event->start)) && is_embedded(texts, event->text);
}

static PtEvidenceOptions find_evidence(const PtWindow *window, PtEvidenceOptions use,
                                       const PtTexts *texts) {
  const PtWindow *whole = pt_window_whole(window);
  PtEvidenceOptions present = {.entity = use.entity && is_embedded(texts, window->description),
                               .covariates = use.covariates && whole->n_rows > whole->n_targets};
  for (guint i = 0; i < window->events->len && !present.events; i++)
    present.events = uses_event(use, texts, &g_array_index(window->events, PtEvent, i));
  return present;
}

PtEvidenceOptions pt_evidence_in(const PtWindow *window, PtEvidenceOptions use) {
  return find_evidence(window, use, NULL);
}

static void add_events(Builder *builder, const PtSubject *subject, PtAddress address, int size) {
  const GArray *events = subject->window->events;
  for (guint i = 0; i < events->len; i++) {
    const PtEvent *event = &g_array_index(events, PtEvent, i);
    if (!uses_event(builder->options, builder->texts, event) ||
        (address.patch >= 0 && !pt_event_touches(event, address.patch, size)))
      continue;
    add_text(builder, EVENT, address, event->text);
    pt_event_features(add_input(builder, TIME, address, !builder->options.paired), event,
                      subject->tokens->scale, address.patch, size);
  }
}

static void add_subject(Builder *builder, const PtSubject *subject, int number, int size) {
  const PtWindow *window = subject->window, *whole = pt_window_whole(window);
  PtEvidenceOptions present = find_evidence(window, builder->options, builder->texts);
  PtAddress all = {number, -1};
  if (!present.entity && !present.events && !present.covariates)
    return;
  g_autofree char *frequency = pt_window_describe_frequency(window);
  if (present.entity)
    add_text(builder, ENTITY, all, window->description);
  add_text(builder, ENTITY, all, frequency);
  for (int row = whole->n_targets; present.covariates && row < whole->n_rows; row++) {
    add_text(builder, NAME, all, whole->names[row]);
    pt_covariate_features(add_input(builder, SUMMARY, all, !builder->options.paired),
                          pt_window_history(whole, row), whole->length);
  }
  for (int patch = -1; patch < subject->count; patch++)
    add_events(builder, subject, (PtAddress){number, patch}, size);
}

/* In training, a kind that is absent is still run, on one row and with no weight. */
static PtTensor *add_kind(PtScope scope, int kind, Inputs *inputs, int width, int count,
                          PtTensor *tokens) {
  if (inputs->terms->len == 0 && !scope.store->rules)
    return pt_tensor_ref(tokens);
  if (inputs->terms->len == 0) {
    g_array_set_size(inputs->values, inputs->width);
    pt_terms_add(inputs->terms, 0, 0, 0);
  }
  g_autoptr(PtTensor) x = pt_tensor_upload(scope.store->device, (float *)inputs->values->data,
                                           (int)inputs->terms->len, inputs->width);
  g_autoptr(PtTensor) y = kind < TIME
                              ? pt_dense(scope, kind_names[kind], x, width)
                              : pt_perceptron(scope, kind_names[kind], x, width, width, NULL);
  return pt_mix(y, inputs->terms, count, tokens);
}

PtContext *pt_context_gather(PtScope scope, const PtQueries *queries, const PtTexts *texts,
                             PtEvidenceOptions options) {
  g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(PtAddress));
  Builder builder = {.texts = texts, .options = options, .addresses = addresses};
  for (int kind = 0; kind < N_KINDS; kind++) {
    int width = kind == TIME      ? PT_EVENT_FEATURES + queries->patch_size
                : kind == SUMMARY ? PT_SUMMARY_FEATURES
                                  : texts->width;
    builder.inputs[kind] = (Inputs){width, g_array_new(FALSE, TRUE, sizeof(float)), pt_terms_new()};
  }
  for (guint s = 0; s < queries->subjects->len; s++)
    add_subject(&builder, pt_queries_subject(queries, s), (int)s, queries->patch_size);
  if (addresses->len == 0 && scope.store->rules)
    g_array_append_vals(addresses, (&(PtAddress){-1, -1}), 1);

  g_autoptr(PtTensor) tokens = NULL;
  for (int kind = 0; kind < N_KINDS; kind++) {
    pt_tensor_replace(&tokens, add_kind(scope, kind, builder.inputs + kind, queries->width,
                                        (int)addresses->len, tokens));
    g_array_unref(builder.inputs[kind].values);
    g_array_unref(builder.inputs[kind].terms);
  }
  return pt_context_new(tokens, addresses);
}
