/* Turns a checkpoint's arrays into layers: frozen ones through the pack cache, and live ones, which
 * learn or pass gradients, through the model's store.
 *
 * A loader keeps its first error and returns NULL from then on, so a model is read from top to
 * bottom and checked once. */
#pragma once

#include "core/model/packcache.h"
#include "core/model/store.h"
#include "core/nn/layers.h"

typedef struct {
  PtDevice *device;
  const PtSafetensors *file;
  PtPackCache *cache;
  GError *error;

  PtStore *store;    /* NULL if everything is frozen */
  gboolean averaged; /* take the moving averages of what learns */
  char group[32];
  gboolean live, after_learner;
  gboolean retrained; /* a Pythia has its own weights for these, which the cache lacks */
} PtLoader;

/* Starts on the modules whose names begin with `prefix`, which trainsink's `learn` calls `group`.
 * Groups are entered in the order they run; `decoding` ones come after Pythia's own stages. */
void pt_loader_enter(PtLoader *loader, const char *group, const char *prefix, gboolean decoding);

/* The name of a module, such as "block.3.mlp", whose arrays are NAME.weight and NAME.bias. */
typedef struct {
  char text[128];
} PtName;

PtName pt_name(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Fails if the checkpoint has NAME.weight, which its config leaves no place for; `what` describes
 * the surplus. */
void pt_loader_forbid(PtLoader *loader, PtName name, PtName what);

/* The shape of a linear module, and how it is to be packed. */
typedef struct {
  int outputs, inputs;
  gboolean biased;
  PtPrecision precision;
  const char *norm; /* the RMS norm that the weight applies first, or NULL */
  float epsilon;
} PtLinearShape;

/* NAME.weight, as it is stored. */
PtTensor *pt_load_tensor(PtLoader *loader, PtName name, int rows, int columns);

/* NAME.PART, which is a vector if `rows` is 0. */
PtTensor *pt_load_array(PtLoader *loader, PtName name, const char *part, int rows, int columns);

/* The same as an f32 weight with no bias. */
PtWeight *pt_load_matrix(PtLoader *loader, PtName name, const char *part, int rows, int columns);

/* NAME.q_norm and NAME.k_norm and, if queries are `scaled`, NAME.logn_gain. */
PtHeadNorm pt_load_head_norm(PtLoader *loader, PtName name, PtHeads heads, float epsilon,
                             gboolean scaled);

PtWeight *pt_load_weight(PtLoader *loader, PtName name, PtLinearShape shape);

/* One weight whose outputs are those of several modules of `shape`. Their names are `parent`, a dot
 * and one of `children`, a list such as "q,k,v". Only a frozen one may have biases. */
PtWeight *pt_load_stack(PtLoader *loader, PtName parent, const char *children, PtLinearShape shape);

/* One weight that does `inner`, of `shape`, and then `outer`, which maps back to its inputs. */
PtWeight *pt_load_product(PtLoader *loader, PtName outer, PtName inner, PtLinearShape shape);

typedef struct {
  PtName hidden, output;
  PtLinearShape shape; /* of the hidden layer */
  int outputs;
  PtPrecision output_precision;
  PtActivation activation;
  /* If the input comes from an RMS norm: that norm, and the contribution to the output, relative to
   * an ordinary neuron's, that a neuron must be able to exceed in order to be kept. */
  PtName norm;
  double negligible;
} PtFeedForwardSource;

PtFeedForward pt_load_feed_forward(PtLoader *loader, const PtFeedForwardSource *source);

/* NAME.bias, as one row. */
PtTensor *pt_load_bias(PtLoader *loader, PtName name, int columns);
