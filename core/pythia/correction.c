#include "core/pythia/correction.h"

#include "core/tensor/mix.h"
#include "core/tensor/rows.h"

static void correction_clear(PtCorrection *correction) {
  pt_tensor_unref(correction->answers);
  pt_attention_plan_unref(correction->plan);
  g_array_unref(correction->askers);
  g_array_unref(correction->terms);
}

PT_DEFINE_SHARED(PtCorrection, pt_correction, correction_clear)

/* Lets `count` queries attend to the tokens listed from `first_key` on. */
static void add_segment(PtCorrection *self, int query, int count, const GArray *keys, int first_key,
                        float weight) {
  if ((int)keys->len == first_key)
    return;
  pt_attention_plan_add_runs(self->plan, (int)self->askers->len, count, first_key,
                             (int)keys->len - first_key);
  for (int i = 0; i < count; i++) {
    pt_terms_add(self->terms, query + i, (int)self->askers->len, weight);
    pt_indices_add(self->askers, query + i);
  }
}

/* No key may be in two segments, so where patches have tokens of their own, each query gets a copy
 * of the subject's shared ones. */
static void add_subject(PtCorrection *self, const PtSubject *subject, const PtAddress *addresses,
                        int first, int end, GArray *keys) {
  int together = addresses[end - 1].patch < 0 ? subject->count : 1;
  for (int patch = 0; patch < subject->count; patch += together) {
    int first_key = (int)keys->len;
    for (int token = first; token < end; token++)
      if (addresses[token].patch < 0 || addresses[token].patch == patch)
        pt_indices_add(keys, token);
    add_segment(self, subject->first + patch, together, keys, first_key, 1);
  }
}

PtCorrection *pt_correction_new(PtStore *store, const PtQueries *queries,
                                const PtContext *context) {
  PtCorrection *self = g_atomic_rc_box_new0(PtCorrection);
  *self = (PtCorrection){pt_scope(store, "correction", "correction"),
                         queries->width,
                         NULL,
                         pt_attention_plan_new(),
                         pt_indices_new(),
                         pt_terms_new()};
  if (!context->tokens)
    return self;
  const PtAddress *addresses = (const PtAddress *)context->addresses->data;
  g_autoptr(GArray) keys = pt_indices_new();
  for (int first = 0, end; first < (int)context->addresses->len; first = end) {
    end = pt_context_run_end(context, first, FALSE);
    if (addresses[first].subject >= 0)
      add_subject(self, pt_queries_subject(queries, addresses[first].subject), addresses, first,
                  end, keys);
  }
  /* Even then the layer runs, with no weight, so that a trained model has it. */
  if (keys->len == 0) {
    pt_indices_add(keys, 0);
    add_segment(self, 0, 1, keys, 0, 0);
  }
  pt_attention_plan_finish(self->plan, store->device);
  g_autoptr(PtTensor) answers = pt_dense(self->scope, "kv", context->tokens, 2 * self->width);
  self->answers = pt_gather(answers, NULL, keys);
  return self;
}

PtTensor *pt_correct(const PtCorrection *self, const PtTensor *prediction) {
  if (!self->answers)
    return pt_tensor_ref(prediction);
  g_autoptr(PtTensor) x = pt_gather(prediction, NULL, self->askers);
  pt_tensor_replace(&x, pt_normed(self->scope, "norm", x));
  pt_tensor_replace(&x, pt_dense(self->scope, "q", x, self->width));
  pt_tensor_replace(&x, pt_attention(x, self->answers, pt_heads_of(self->width), self->plan, NULL));
  pt_tensor_replace(&x, pt_dense(self->scope, "o", x, self->width));
  pt_tensor_replace(&x, pt_dense(self->scope, "delta", x, prediction->columns));
  return pt_mix(x, self->terms, prediction->rows, prediction);
}
