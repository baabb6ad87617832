#include "core/tensor/mix.h"

#include "core/tensor/gradient.h"
#include "opencl/launch.h"

static void clear_terms(GArray **terms) {
  g_array_unref(*terms);
}

static void mix_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  const PtTensor *x = y->node->inputs.of[0];
  const GArray *terms = *(GArray **)y->node->saved;
  g_autoptr(GArray) reversed = pt_terms_new();
  for (const PtTerm *term = (PtTerm *)terms->data; term < (PtTerm *)terms->data + terms->len;
       term++)
    pt_terms_add(reversed, term->from, term->to, term->weight);
  d[0] = pt_needs_gradient(x) ? pt_mix(dy, reversed, x->rows, NULL) : NULL;
  d[1] = pt_tensor_ref(dy);
}

PtTensor *pt_mix(const PtTensor *x, const GArray *terms, int rows, const PtTensor *base) {
  PtDevice *device = pt_tensor_device(x);
  g_autofree int *starts = g_new0(int, rows + 2);
  g_autofree PtTerm *sorted = g_new0(PtTerm, terms->len);
  for (guint i = 0; i < terms->len; i++)
    starts[g_array_index(terms, PtTerm, i).to + 2]++;
  for (int row = 0; row < rows; row++)
    starts[row + 2] += starts[row + 1];
  for (guint i = 0; i < terms->len; i++)
    sorted[starts[g_array_index(terms, PtTerm, i).to + 1]++] = g_array_index(terms, PtTerm, i);
  g_autoptr(PtBuffer) spans = pt_buffer_upload(device, starts, (rows + 1) * sizeof(int));
  g_autoptr(PtBuffer) listed = pt_buffer_upload(device, sorted, terms->len * sizeof(PtTerm));
  PtTensor *y = pt_tensor_new(device, rows, x->columns);
  PT_LAUNCH(((PtKernel){.file = "mix.cl", .name = "mix_rows"}), rows, 1, y->buffer,
            PT_IN(x->buffer), PT_IN(pt_tensor_buffer(base)), PT_IN(spans), PT_IN(listed),
            PT_INT(x->columns));
  if (pt_record(y, mix_backward, (PtInputs){{x, base}})->node)
    *pt_save(y, GArray *, clear_terms) = g_array_copy((GArray *)terms);
  return y;
}

static void add_backward(const PtTensor *y, const PtTensor *dy, PtTensor **d) {
  d[0] = pt_tensor_ref(dy);
  d[1] = pt_add(NULL, dy, *(const float *)y->node->saved);
}

PtTensor *pt_add(const PtTensor *a, const PtTensor *b, float weight) {
  if (!b || (!a && weight == 1))
    return pt_tensor_ref(b ? b : a);
  PtTensor *y = pt_tensor_new(pt_tensor_device(b), b->rows, b->columns);
  PT_LAUNCH(((PtKernel){.file = "mix.cl", .name = "add"}), b->rows, 1, y->buffer,
            PT_IN(pt_tensor_buffer(a)), PT_IN(b->buffer), PT_FLOAT(weight), PT_INT(b->columns));
  if (pt_record(y, add_backward, (PtInputs){{a, b}})->node)
    *pt_save(y, float, NULL) = weight;
  return y;
}

PtTensor *pt_where_positive(const PtTensor *y, const PtTensor *dy) {
  PtTensor *masked = pt_tensor_like(y);
  PT_LAUNCH(((PtKernel){.file = "mix.cl", .name = "where_positive"}), y->rows, 1, masked->buffer,
            PT_IN(y->buffer), PT_IN(dy->buffer), PT_INT(y->columns));
  return masked;
}
