#include "core/model/loader.h"

#include "core/model/pruning.h"
#include "core/tensor/rows.h"

PtName pt_name(const char *format, ...) {
  PtName name;
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(name.text, sizeof name.text, format, arguments);
  va_end(arguments);
  return name;
}

/* Whether gradients pass the decoder on their way to Pythia's own layers. */
static gboolean latents_learn(const PtStore *store) {
  return pt_store_rate(store, "predictor") + pt_store_rate(store, "context") +
             pt_store_rate(store, "correction") + pt_store_rate(store, "readout") >
         0;
}

void pt_loader_enter(PtLoader *loader, const char *group, const char *prefix, gboolean decoding) {
  const PtStore *store = loader->store;
  g_strlcpy(loader->group, group, sizeof loader->group);
  loader->after_learner = loader->after_learner || pt_store_rate(store, group) > 0;
  loader->retrained = pt_store_has(store, prefix);
  loader->live = loader->after_learner || !loader->file->path || (decoding && latents_learn(store));
}

void pt_loader_forbid(PtLoader *loader, PtName name, PtName what) {
  PtName array = pt_name("%s.weight", name.text);
  if (!loader->error && g_hash_table_contains(loader->file->arrays, array.text))
    g_set_error(&loader->error, PT_ERROR, PT_ERROR_MODEL, "%s does not match its config: it has %s",
                loader->file->path, what.text);
}

/* Borrowed from the store. 0 rows make a vector. */
static PtTensor *claim(PtLoader *loader, PtName name, const char *part, int rows, int columns) {
  PtName full = pt_name("%s.%s", name.text, part);
  PtStart start = rows ? PT_START_RANDOM : g_str_equal(part, "bias") ? PT_START_ZERO : PT_START_ONE;
  PtTensor *tensor =
      pt_store_claim(loader->store, &(PtClaim){full.text, loader->group, rows, columns, start,
                                               loader->file, loader->averaged});
  if (!loader->error)
    pt_buffer_check(tensor->buffer, &loader->error);
  return tensor;
}

static PtWeight *with_live_norm(PtLoader *loader, PtWeight *weight, PtLinearShape shape) {
  if (shape.norm)
    weight->gain = pt_load_tensor(loader, pt_name("%s", shape.norm), 1, shape.inputs);
  weight->epsilon = shape.epsilon;
  return weight;
}

static PtWeight *follow(PtLoader *loader, PtName name, PtLinearShape shape) {
  PtTensor *values = claim(loader, name, "weight", shape.outputs, shape.inputs);
  PtTensor *bias = shape.biased ? claim(loader, name, "bias", 0, shape.outputs) : NULL;
  return with_live_norm(loader, pt_weight_follow(&values, 1, bias, loader->store->precision),
                        shape);
}

static PtWeight *follow_stack(PtLoader *loader, PtName parent, const char *children,
                              PtLinearShape shape) {
  g_auto(GStrv) list = pt_split_list(children);
  PtTensor *parts[PT_MAX_PARTS];
  int count = 0;
  for (; list[count]; count++)
    parts[count] = claim(loader, pt_name("%s.%s", parent.text, list[count]), "weight",
                         shape.outputs, shape.inputs);
  return with_live_norm(loader, pt_weight_follow(parts, count, NULL, loader->store->precision),
                        shape);
}

static GBytes *read_floats(PtLoader *loader, PtName name, const char *part, int rows, int columns) {
  PtName full = pt_name("%s.%s", name.text, part);
  gboolean own =
      loader->retrained && g_hash_table_contains(loader->store->trained->arrays, full.text);
  const PtSafetensors *file = own ? loader->store->trained : loader->file;
  const PtArray *array =
      loader->error ? NULL : pt_safetensors_find(file, full.text, rows, columns, &loader->error);
  return array ? pt_array_floats(array) : NULL;
}

static PtTensor *upload(PtLoader *loader, GBytes *floats, int rows, int columns) {
  return floats ? pt_tensor_take(pt_buffer_wrap(loader->device, floats), rows, columns) : NULL;
}

static PtTensor *load_part(PtLoader *loader, PtName name, const char *part, int rows, int columns) {
  g_autoptr(GBytes) floats = read_floats(loader, name, part, rows, columns);
  return upload(loader, floats, rows, columns);
}

PtTensor *pt_load_array(PtLoader *loader, PtName name, const char *part, int rows, int columns) {
  if (loader->live)
    return pt_tensor_ref(claim(loader, name, part, rows, columns));
  return load_part(loader, name, part, MAX(rows, 1), columns);
}

PtTensor *pt_load_tensor(PtLoader *loader, PtName name, int rows, int columns) {
  return pt_load_array(loader, name, "weight", rows > 1 ? rows : 0, columns);
}

PtHeadNorm pt_load_head_norm(PtLoader *loader, PtName name, PtHeads heads, float epsilon,
                             gboolean scaled) {
  PtHeadNorm norm = {.epsilon = epsilon};
  norm.query = pt_load_tensor(loader, pt_name("%s.q_norm", name.text), 1, heads.width);
  norm.key = pt_load_tensor(loader, pt_name("%s.k_norm", name.text), 1, heads.width);
  norm.heads = scaled ? pt_load_array(loader, name, "logn_gain", 0, heads.count) : NULL;
  return norm;
}

static const float *floats_of(GBytes *bytes) {
  return bytes ? g_bytes_get_data(bytes, NULL) : NULL;
}

static PtTensor *keep_columns(PtLoader *loader, GBytes *floats, int rows, int columns,
                              const GArray *kept) {
  if (!floats)
    return NULL;
  const float *from = floats_of(floats);
  g_autofree float *values = g_new(float, (gsize)rows * kept->len);
  for (gsize row = 0; row < (gsize)rows; row++)
    for (guint i = 0; i < kept->len; i++)
      values[row * kept->len + i] = from[row * columns + g_array_index(kept, int, i)];
  return pt_tensor_upload(loader->device, values, rows, (int)kept->len);
}

/* The gain of the norm before `*values`. Below f32 both lose the channels that have next to no
 * effect, unless norms run apart from products, as they do on teams. */
static PtTensor *load_gain(PtLoader *loader, PtTensor **values, PtLinearShape shape) {
  int outputs = (*values)->rows, inputs = shape.inputs;
  g_autoptr(GBytes) gain = read_floats(loader, pt_name("%s", shape.norm), "weight", 1, inputs);
  gboolean pruned = shape.precision != PT_PRECISION_F32 && loader->device->target->team == 1;
  g_autoptr(GBytes) weights = gain && pruned ? pt_tensor_read(*values, &loader->error) : NULL;
  g_autoptr(GArray) living =
      weights ? pt_living_channels(floats_of(weights), outputs, inputs, floats_of(gain)) : NULL;
  if (!living)
    return upload(loader, gain, 1, inputs);
  g_autofree float *kept = g_new0(float, inputs);
  for (guint i = 0; i < living->len; i++)
    kept[g_array_index(living, int, i)] = floats_of(gain)[g_array_index(living, int, i)];
  pt_tensor_replace(values, keep_columns(loader, weights, outputs, inputs, living));
  return pt_tensor_upload(loader->device, kept, 1, inputs);
}

static PtWeight *find_packed(PtLoader *loader, PtName name, PtLinearShape shape, gboolean sparse) {
  PtWeight *weight = loader->retrained
                         ? NULL
                         : pt_pack_cache_find(loader->cache, name.text, shape.precision, sparse);
  if (weight)
    weight->epsilon = shape.epsilon;
  return weight;
}

static PtWeight *pack(PtLoader *loader, PtName name, const PtTensor *values, const PtTensor *bias,
                      PtLinearShape shape, gboolean sparse) {
  if (loader->error)
    return NULL;
  g_autoptr(PtTensor) kept = pt_tensor_ref(values);
  PtTensor *gain = shape.norm ? load_gain(loader, &kept, shape) : NULL;
  g_autoptr(PtWeight) weight = pt_weight_new(kept, bias, shape.precision, sparse);
  weight->gain = gain;
  weight->epsilon = shape.epsilon;
  if (loader->retrained || loader->error)
    return g_steal_pointer(&weight);
  return pt_pack_cache_add(loader->cache, name.text, weight, &loader->error)
             ? find_packed(loader, name, shape, sparse)
             : NULL;
}

PtWeight *pt_load_weight(PtLoader *loader, PtName name, PtLinearShape shape) {
  if (loader->live)
    return follow(loader, name, shape);
  PtWeight *cached = find_packed(loader, name, shape, FALSE);
  if (cached)
    return cached;
  g_autoptr(PtTensor) values = pt_load_tensor(loader, name, shape.outputs, shape.inputs);
  g_autoptr(PtTensor) bias =
      shape.biased ? load_part(loader, name, "bias", 1, shape.outputs) : NULL;
  return pack(loader, name, values, bias, shape, FALSE);
}

PtWeight *pt_load_matrix(PtLoader *loader, PtName name, const char *part, int rows, int columns) {
  PtLinearShape shape = {rows, columns, .precision = PT_PRECISION_F32};
  PtWeight *cached = loader->live ? NULL : find_packed(loader, name, shape, FALSE);
  if (cached)
    return cached;
  g_autoptr(PtTensor) values = pt_load_array(loader, name, part, rows, columns);
  return loader->live ? pt_weight_follow(&values, 1, NULL, PT_PRECISION_F32)
                      : pack(loader, name, values, NULL, shape, FALSE);
}

PtWeight *pt_load_stack(PtLoader *loader, PtName parent, const char *children,
                        PtLinearShape shape) {
  if (loader->live)
    return follow_stack(loader, parent, children, shape);
  PtName name = pt_name("%s.%s", parent.text, children);
  PtWeight *cached = find_packed(loader, name, shape, FALSE);
  if (cached)
    return cached;
  g_auto(GStrv) list = pt_split_list(children);
  g_autoptr(PtTensor) stack = NULL;
  g_autoptr(PtTensor) biases = NULL; /* [outputs, 1] */
  for (char **child = list; *child; child++) {
    PtName module = pt_name("%s.%s", parent.text, *child);
    g_autoptr(PtTensor) part = pt_load_tensor(loader, module, shape.outputs, shape.inputs);
    g_autoptr(GBytes) floats =
        shape.biased ? read_floats(loader, module, "bias", 1, shape.outputs) : NULL;
    g_autoptr(PtTensor) bias = upload(loader, floats, shape.outputs, 1);
    if (part)
      pt_tensor_replace(&stack, pt_concatenate(stack, part));
    if (bias)
      pt_tensor_replace(&biases, pt_concatenate(biases, bias));
  }
  g_autoptr(PtTensor) row = biases ? pt_transpose(biases) : NULL;
  return pack(loader, name, stack, row, shape, FALSE);
}

PtWeight *pt_load_product(PtLoader *loader, PtName outer, PtName inner, PtLinearShape shape) {
  PtName name = pt_name("%s.product", inner.text);
  PtWeight *cached = find_packed(loader, name, shape, FALSE);
  if (cached)
    return cached;
  g_autoptr(PtTensor) first = pt_load_tensor(loader, inner, shape.outputs, shape.inputs);
  g_autoptr(PtTensor) second = pt_load_tensor(loader, outer, shape.inputs, shape.outputs);
  if (loader->error)
    return NULL;
  g_autoptr(PtTensor) transposed = pt_transpose(first);
  g_autoptr(PtWeight) right = pt_weight_new(transposed, NULL, PT_PRECISION_F32, FALSE);
  g_autoptr(PtTensor) product = pt_linear(second, right, NULL);
  return pack(loader, name, product, NULL, shape, FALSE);
}

static PtLinearShape output_shape(const PtFeedForwardSource *source) {
  return (PtLinearShape){source->outputs, source->shape.outputs, source->shape.biased,
                         .precision = source->output_precision};
}

static void pack_feed_forward(PtLoader *loader, const PtFeedForwardSource *source,
                              PtFeedForward *layer) {
  int neurons = source->shape.outputs, inputs = source->shape.inputs;
  gboolean biased = source->shape.biased;
  g_autoptr(GBytes) hidden = read_floats(loader, source->hidden, "weight", neurons, inputs);
  g_autoptr(GBytes) bias = biased ? read_floats(loader, source->hidden, "bias", 1, neurons) : NULL;
  g_autoptr(GBytes) output =
      read_floats(loader, source->output, "weight", source->outputs, neurons);
  g_autoptr(PtTensor) output_bias =
      biased ? load_part(loader, source->output, "bias", 1, source->outputs) : NULL;
  g_autoptr(GBytes) gain =
      source->negligible > 0 ? read_floats(loader, source->norm, "weight", 1, inputs) : NULL;
  if (loader->error)
    return;

  g_autoptr(GArray) living =
      pt_living_neurons((PtNeurons){inputs, neurons, source->outputs, floats_of(gain),
                                    floats_of(hidden), floats_of(bias), floats_of(output)},
                        source->negligible);
  g_autoptr(PtTensor) all_hidden = upload(loader, hidden, neurons, inputs);
  g_autoptr(PtTensor) kept_hidden = pt_gather(all_hidden, NULL, living);
  g_autoptr(PtTensor) kept_bias = keep_columns(loader, bias, 1, neurons, living);
  g_autoptr(PtTensor) kept_output = keep_columns(loader, output, source->outputs, neurons, living);
  layer->hidden = pack(loader, source->hidden, kept_hidden, kept_bias, source->shape, FALSE);
  layer->output = pack(loader, source->output, kept_output, output_bias, output_shape(source),
                       source->activation == PT_ACTIVATION_RELU);
}

PtFeedForward pt_load_feed_forward(PtLoader *loader, const PtFeedForwardSource *source) {
  PtLinearShape output = output_shape(source);
  if (loader->live)
    return (PtFeedForward){follow(loader, source->hidden, source->shape),
                           follow(loader, source->output, output), source->activation};
  PtFeedForward layer = {
      find_packed(loader, source->hidden, source->shape, FALSE),
      find_packed(loader, source->output, output, source->activation == PT_ACTIVATION_RELU),
      source->activation,
  };
  if (layer.hidden && layer.output && layer.hidden->matrix.outputs == layer.output->matrix.inputs)
    return layer;
  g_clear_pointer(&layer.hidden, pt_weight_unref);
  g_clear_pointer(&layer.output, pt_weight_unref);
  pack_feed_forward(loader, source, &layer);
  return layer;
}

PtTensor *pt_load_bias(PtLoader *loader, PtName name, int columns) {
  return load_part(loader, name, "bias", 1, columns);
}
