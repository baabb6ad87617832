#include "core/model/chronos.h"

#include "core/tensor/rows.h"

static const PtPlans *plans_for(const PtChronosPass *pass, gboolean futures_only) {
  return futures_only ? &pass->tokens->future : &pass->tokens->all;
}

/* With `futures_only`, only those tokens ask and are returned; all of them answer. */
static PtTensor *attend_in_time(const PtChronosPass *pass, int number, const PtTensor *x,
                                gboolean futures_only) {
  const PtChronosBlock *block = pass->model->blocks + number;

  g_autoptr(PtTensor) askers =
      futures_only ? pt_gather(x, NULL, pass->tokens->futures) : pt_tensor_ref(x);

  return pass->attend(pass, &(PtChronosAttention){number, PT_IN_TIME, &block->time,
                                                  plans_for(pass, futures_only)->time, futures_only,
                                                  askers, x, askers, x});
}

/* `x` is `states`, or else holds only the future tokens. */
static PtTensor *attend_in_group(const PtChronosPass *pass, int number, const PtTensor *x,
                                 const PtTensor *states) {
  const PtChronosBlock *block = pass->model->blocks + number;
  const PtAttentionPlan *plan = plans_for(pass, x != states)->group;

  if (plan)
    return pass->attend(pass, &(PtChronosAttention){number, PT_IN_GROUP, &block->group, plan,
                                                    x != states, x, x, x, states});
  g_autoptr(PtTensor) values = block->live ? pt_linear(x, block->alone, NULL) : NULL;
  return values ? pt_linear(values, block->group.output, x) : pt_linear(x, block->alone, x);
}

PtTensor *pt_chronos_run(const PtChronosPass *pass, const PtTensor *states, int first, int end) {
  PtTensor *x = pt_tensor_ref(states);
  for (int number = first; number < end; number++) {
    pt_tensor_replace(&x, attend_in_time(pass, number, x, FALSE));
    pt_tensor_replace(&x, attend_in_group(pass, number, x, x));
    pt_tensor_replace(&x, pt_feed_forward(&pass->model->blocks[number].feed_forward, x, x));
  }
  return x;
}

PtTensor *pt_chronos_finish(const PtChronosPass *pass, const PtTensor *states, int first) {
  const PtChronos *self = pass->model;
  const PtTokens *tokens = pass->tokens;
  int last = self->base.n_blocks - 1;
  g_autoptr(PtTensor) all = pt_chronos_run(pass, states, first, last);
  g_autoptr(PtTensor) x = attend_in_time(pass, last, all, TRUE);
  pt_tensor_replace(&x, attend_in_group(pass, last, x, all));
  if (tokens->forecasts->len < tokens->futures->len)
    pt_tensor_replace(&x, pt_gather(x, NULL, tokens->forecasts));
  pt_tensor_replace(&x, pt_feed_forward(&self->blocks[last].feed_forward, x, x));
  return pt_rms_norm(x, self->final_gain, self->epsilon);
}
