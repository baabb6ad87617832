/* The backbones that attend: among patches, among channels, or both. */
#include "core/latent/backbones.h"
#include "core/tensor/affine.h"
#include "core/tensor/batch.h"
#include "core/tensor/rows.h"
#include "core/tensor/series.h"

#include <math.h>

#define EPSILON 1e-5F

static PtAffine claim_norm(PtScope scope, int width) {
  return (PtAffine){
      pt_scope_claim(scope, (PtClaim){"norm.weight", .columns = width, .start = PT_START_ONE}),
      pt_scope_claim(scope, (PtClaim){"norm.bias", .columns = width, .start = PT_START_ZERO})};
}

/* norm(residual + dropout(x)) */
static PtTensor *add_norm(PtScope scope, const PtTensor *x, const PtTensor *residual,
                          PtDropout *dropout) {
  g_auto(PtAffine) norm = claim_norm(scope, x->columns);
  return pt_dropout_norm(x, residual, norm.weight, norm.bias, EPSILON, dropout);
}

/* The tokens of each of `sequences` attend to those of `memory` or, without it, to each other. */
static PtTensor *attend(PtLatentPass *pass, PtScope scope, const PtTensor *x,
                        const PtTensor *memory, int sequences) {
  int width = x->columns;
  g_autoptr(PtTensor) queries =
      pt_affine_apply(scope, memory ? "q" : "qkv", x, (memory ? 1 : 3) * width);
  g_autoptr(PtTensor) answers =
      memory ? pt_affine_apply(scope, "kv", memory, 2 * width) : pt_tensor_ref(queries);
  g_autoptr(PtTensor) mixed =
      pt_dropout_attention(queries, answers, sequences, pass->shape.heads, &pass->dropout);
  g_autoptr(PtTensor) y = pt_affine_apply(scope, "o", mixed, width);
  return add_norm(scope, y, x, &pass->dropout);
}

static PtTensor *feed_forward(PtLatentPass *pass, PtScope scope, const PtTensor *x) {
  g_autoptr(PtTensor) sums = pt_affine_apply(scope, "hidden", x, pass->shape.hidden);
  g_autoptr(PtTensor) hidden = pt_dropout_gelu(sums, &pass->dropout);
  g_autoptr(PtTensor) y = pt_affine_apply(scope, "output", hidden, x->columns);
  return add_norm(scope, y, x, &pass->dropout);
}

/* Of each run of `length` rows, those from `first` to before `end`. */
static PtTensor *take_rows(const PtTensor *x, int length, int first, int end) {
  g_autoptr(GArray) starts = pt_indices_new();
  for (int start = 0; start < x->rows; start += length)
    pt_indices_add(starts, start);
  return pt_runs(x, starts, first, end - first);
}

/* The first `kept` rows of each of the `runs` of x, each followed by the next `added` rows of
 * `more`, which start again once they are used up. */
static PtTensor *append_rows(const PtTensor *x, int runs, int kept, const PtTensor *more,
                             int added) {
  g_autoptr(GArray) indices = g_array_set_size(pt_indices_new(), runs * (kept + added));
  for (int run = 0, at = 0; run < runs; run++)
    for (int i = 0; i < kept + added; i++)
      g_array_index(indices, int, at++) = i < kept
                                              ? run * (x->rows / runs) + i
                                              : PT_OTHER_ROW((run * added + i - kept) % more->rows);
  return pt_gather(x, more, indices);
}

/* TimeXer's global tokens, the last of each series, attend to the `context` of their window. */
static PtTensor *consult(PtLatentPass *pass, PtScope scope, const PtTensor *x,
                         const PtTensor *context) {
  int series = pass->series->rows, tokens = x->rows / series;
  g_autoptr(PtTensor) globals = take_rows(x, tokens, tokens - 1, tokens);
  g_autoptr(PtTensor) informed = attend(pass, scope, globals, context, pass->windows);
  return append_rows(x, series, tokens - 1, informed, 1);
}

/* `context` may be NULL. */
static PtTensor *run_blocks(PtLatentPass *pass, const PtTensor *tokens, int sequences,
                            const PtTensor *context) {
  PtTensor *x = pt_tensor_ref(tokens);
  for (int layer = 0; layer < pass->shape.layers; layer++) {
    PtScope scope = pt_scope_enter(pass->scope, pt_name("block.%d", layer).text);
    pt_tensor_replace(&x, attend(pass, pt_scope_enter(scope, "self"), x, NULL, sequences));
    if (context)
      pt_tensor_replace(&x, consult(pass, pt_scope_enter(scope, "cross"), x, context));
    pt_tensor_replace(&x, feed_forward(pass, pt_scope_enter(scope, "mlp"), x));
  }
  return x;
}

static PtTensor *embed_patches(const PtLatentPass *pass, const PtTensor *x, PtPatches cut) {
  g_autoptr(PtTensor) patches = pt_patches(x, cut);
  g_autoptr(PtTensor) weight =
      pt_scope_claim(pass->scope, (PtClaim){"patch.weight", .rows = pass->shape.width,
                                            .columns = cut.size, .size = 1 / sqrt(cut.size)});
  return pt_affine(patches, weight, NULL, FALSE);
}

/* Adds sines and cosines of their places to the first `placed` tokens of each series. */
static PtTensor *place_tokens(PtLatentPass *pass, const PtTensor *tokens, int placed) {
  int width = tokens->columns, count = tokens->rows / pass->series->rows;
  g_autofree float *table = g_new0(float, (gsize)count *width);
  for (int place = 0, at = 0; place < placed; place++)
    for (int i = 0; i < width; i++)
      table[at++] = (float)(i % 2 ? cos : sin)(place / pow(10000, (double)(i - i % 2) / width));
  g_autoptr(PtTensor) offsets = pt_tensor_upload(pt_tensor_device(tokens), table, count, width);
  return pt_dropout(tokens, offsets, &pass->dropout);
}

/* A token for each whole series of a window, and then for each of its calendar's. */
static PtTensor *embed_series(PtLatentPass *pass, const PtTensor *x) {
  g_autoptr(PtTensor) own = pt_affine_apply(pass->scope, "series", x, pass->shape.width);
  g_autoptr(PtTensor) times = pt_affine_apply(pass->scope, "series", pass->calendar, own->columns);
  g_autoptr(PtTensor) all = append_rows(own, pass->windows, own->rows / pass->windows, times,
                                        times->rows / pass->windows);
  return pt_dropout(all, NULL, &pass->dropout);
}

/* One layer over all the tokens of a series, one after the other. */
static PtTensor *read_out(PtLatentPass *pass, const PtTensor *tokens, const PtTensor *moments,
                          PtDropout *dropout) {
  int series = pass->series->rows;
  g_autoptr(PtTensor) flat = pt_reshape(tokens, series, tokens->rows / series * tokens->columns);
  g_autoptr(PtTensor) y = pt_affine_apply(pass->scope, "head", flat, pass->horizon);
  g_autoptr(PtTensor) dropped = pt_dropout(y, NULL, dropout);
  return pt_destandardise(dropped, moments);
}

static PtTensor *batch_norm(const PtLatentPass *pass, const PtTensor *x) {
  g_auto(PtAffine) norm = claim_norm(pass->scope, x->columns);
  PtClaim claim = {"norm.mean", .columns = x->columns, .start = PT_START_ZERO, .measured = TRUE};
  g_autoptr(PtTensor) mean = pt_scope_claim(pass->scope, claim);
  claim.name = "norm.variance";
  claim.start = PT_START_ONE;
  g_autoptr(PtTensor) variance = pt_scope_claim(pass->scope, claim);
  PtRunningMoments running = {&mean, &variance};
  if (pass->learning)
    running = (PtRunningMoments){pt_scope_measure(pass->scope, "norm.mean"),
                                 pt_scope_measure(pass->scope, "norm.variance")};
  return pt_batch_norm(x, norm.weight, norm.bias, running, pass->learning);
}

PtTensor *pt_patchtst(PtLatentPass *pass) {
  int size = pass->shape.patch, stride = MAX(size / 2, 1);
  PtPatches cut = {0, size, stride, (pass->series->columns - size) / stride + 2, 0};
  g_autoptr(PtTensor) moments = pt_moments(pass->series, EPSILON);
  g_autoptr(PtTensor) x = pt_standardise(pass->series, moments);
  pt_tensor_replace(&x, embed_patches(pass, x, cut));
  pt_tensor_replace(&x, place_tokens(pass, x, cut.count));
  pt_tensor_replace(&x, run_blocks(pass, x, pass->series->rows, NULL));
  pt_tensor_replace(&x, batch_norm(pass, x));
  return read_out(pass, x, moments, &pass->dropout);
}

PtTensor *pt_itransformer(PtLatentPass *pass) {
  g_autoptr(PtTensor) moments = pt_moments(pass->series, EPSILON);
  g_autoptr(PtTensor) x = pt_standardise(pass->series, moments);
  pt_tensor_replace(&x, embed_series(pass, x));
  pt_tensor_replace(&x, run_blocks(pass, x, pass->windows, NULL));
  pt_tensor_replace(&x, add_norm(pass->scope, x, NULL, &(PtDropout){0}));
  pt_tensor_replace(&x,
                    take_rows(x, x->rows / pass->windows, 0, pass->series->rows / pass->windows));
  return read_out(pass, x, moments, &(PtDropout){0});
}

/* Steps that do not fill a patch are left out at the start. */
PtTensor *pt_timexer(PtLatentPass *pass) {
  int size = pass->shape.patch, length = pass->series->columns, series = pass->series->rows;
  PtPatches cut = {length % size, size, size, length / size, 0};
  g_autoptr(PtTensor) globals = pt_scope_claim(
      pass->scope, (PtClaim){"globals", .rows = series / pass->windows,
                             .columns = pass->shape.width, .start = PT_START_NORMAL});
  g_autoptr(PtTensor) moments = pt_moments(pass->series, EPSILON);
  g_autoptr(PtTensor) x = pt_standardise(pass->series, moments);
  g_autoptr(PtTensor) context = embed_series(pass, x);
  pt_tensor_replace(&x, embed_patches(pass, x, cut));
  pt_tensor_replace(&x, append_rows(x, series, cut.count, globals, 1));
  pt_tensor_replace(&x, place_tokens(pass, x, cut.count));
  pt_tensor_replace(&x, run_blocks(pass, x, series, context));
  pt_tensor_replace(&x, add_norm(pass->scope, x, NULL, &(PtDropout){0}));
  return read_out(pass, x, moments, &pass->dropout);
}
