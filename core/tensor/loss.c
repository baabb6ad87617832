/* A loss has one kernel, which gives its values or, when handed their gradient, its input's. */
#include "core/tensor/loss.h"

#include "core/tensor/gradient.h"
#include "opencl/launch.h"

typedef struct {
  const char *kernel;
  int option;
} Loss;

static PtTensor *launch(Loss loss, const PtInputs *inputs, const PtTensor *dy) {
  const PtTensor *x = inputs->of[0];
  PtTensor *out = pt_tensor_new(pt_tensor_device(x), x->rows, dy ? x->columns : 1);
  PT_LAUNCH(((PtKernel){.file = "loss.cl", .name = loss.kernel}), x->rows, 1, out->buffer,
            PT_IN(pt_tensor_buffer(dy)), PT_IN(x->buffer), PT_IN(inputs->of[1]->buffer),
            PT_IN(pt_tensor_buffer(inputs->of[2])), PT_INT(x->columns), PT_INT(loss.option));
  return out;
}

static void loss_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = launch(*(const Loss *)y->node->saved, &y->node->inputs, dy);
}

static PtTensor *apply(Loss loss, const PtTensor *x, const PtTensor *target,
                       const PtTensor *levels) {
  g_autoptr(PtTensor) fixed = pt_detach(target);
  PtInputs inputs = {{x, fixed, levels}};
  PtTensor *y = pt_record(launch(loss, &inputs, NULL), loss_backward, inputs);
  if (y->node)
    *pt_save(y, Loss, NULL) = loss;
  return y;
}

PtTensor *pt_direction_error(const PtTensor *z, const PtTensor *t) {
  return apply((Loss){"direction_error", 0}, z, t, NULL);
}

PtTensor *pt_scale_error(const PtTensor *z, const PtTensor *t) {
  return apply((Loss){"scale_error", 0}, z, t, NULL);
}

PtTensor *pt_reference_penalty(const PtTensor *a, const PtTensor *b, gboolean fixed) {
  return apply((Loss){"reference_penalty", fixed}, a, b, NULL);
}

PtTensor *pt_smaller(const PtTensor *a, const PtTensor *b) {
  return launch((Loss){"smaller", 0}, &(PtInputs){{a, b}}, NULL);
}

PtTensor *pt_pinball(const PtTensor *quantiles, const PtTensor *truth, const PtTensor *levels) {
  return apply((Loss){"pinball", truth->columns}, quantiles, truth, levels);
}

PtTensor *pt_choice_error(const PtTensor *scores, const PtTensor *fits) {
  return apply((Loss){"choice_error", 0}, scores, fits, NULL);
}
