#include "core/train/optimiser.h"

#include "core/tensor/gradient.h"
#include "opencl/launch.h"

#include <math.h>

#define EPSILON 1e-8F

typedef struct {
  PtTensor *moments; /* [2 * rows, columns] */
  int updates;
} Memory;

struct PtOptimiser {
  PtStore *store;
  PtOptimiserSettings settings;
  GHashTable *gradients; /* tensor -> gradient */
  GHashTable *memories;  /* PtParameter -> Memory */
};

static void memory_free(gpointer memory) {
  pt_tensor_unref(((Memory *)memory)->moments);
  g_free(memory);
}

PtOptimiser *pt_optimiser_new(PtStore *store, const PtOptimiserSettings *settings) {
  PtOptimiser *self = g_new(PtOptimiser, 1);
  *self = (PtOptimiser){store, *settings, pt_gradients_new(),
                        g_hash_table_new_full(NULL, NULL, NULL, memory_free)};
  return self;
}

void pt_optimiser_free(PtOptimiser *self) {
  g_hash_table_unref(self->gradients);
  g_hash_table_unref(self->memories);
  g_free(self);
}

void pt_optimiser_add(PtOptimiser *self, const PtTensor *loss, float weight) {
  pt_backward(loss, weight, self->gradients);
}

GHashTable *pt_optimiser_gradients(const PtOptimiser *self) {
  return self->gradients;
}

static Memory *memory_of(PtOptimiser *self, const PtParameter *parameter) {
  Memory *memory = g_hash_table_lookup(self->memories, parameter);
  if (memory)
    return memory;
  const PtTensor *tensor = parameter->tensor;
  g_autofree char *moments = g_strconcat("moments:", parameter->name, NULL);
  g_autofree char *key = g_strconcat("updates:", parameter->name, NULL);
  const char *updates = g_hash_table_lookup(self->store->resumed->metadata, key);
  memory = g_new(Memory, 1);
  memory->updates = updates ? (int)g_ascii_strtoll(updates, NULL, 10) : 0;
  memory->moments = pt_store_import(self->store->device, self->store->resumed, moments,
                                    2 * tensor->rows, tensor->columns);
  if (!memory->moments)
    memory->moments = pt_tensor_zeros(self->store->device, 2 * tensor->rows, tensor->columns);
  g_hash_table_insert(self->memories, (gpointer)parameter, memory);
  return memory;
}

/* One parameter's part in an update. */
typedef struct {
  PtParameter *parameter;
  int size, pieces, first_piece;
  PtBuffer *gradient, *anchor; /* either may be NULL */
  float pull;
} Job;

/* The anchor's penalty is a mean within each anchored tensor, and then over those. */
static GArray *plan_jobs(PtOptimiser *self, int *pieces) {
  g_autoptr(GPtrArray) parameters = pt_store_list(self->store);
  GArray *jobs = g_array_new(FALSE, FALSE, sizeof(Job));
  int piece =
      pt_device_has_teams(self->store->device) ? 2048 : 16384; /* as in kernels/optimiser.cl */
  int anchored = 0;
  for (guint i = 0; i < parameters->len; i++)
    anchored += ((PtParameter *)parameters->pdata[i])->anchor != NULL;
  for (guint i = 0; i < parameters->len; i++) {
    PtParameter *parameter = parameters->pdata[i];
    int size = parameter->tensor->rows * parameter->tensor->columns;
    Job job = {parameter, size, pt_pieces(size, piece), *pieces,
               pt_tensor_buffer(g_hash_table_lookup(self->gradients, parameter->tensor))};
    if (!job.gradient && !parameter->anchor)
      continue;
    if (parameter->anchor && self->settings.anchor > 0) {
      job.anchor = parameter->anchor->buffer;
      job.pull = (float)(2 * self->settings.anchor / job.size / anchored);
    }
    *pieces += job.pieces;
    g_array_append_val(jobs, job);
  }
  return jobs;
}

static gboolean measure(PtOptimiser *self, const GArray *jobs, int pieces, PtUpdate *update,
                        GError **error) {
  g_autoptr(PtTensor) sums = pt_tensor_new(self->store->device, pieces, 2);
  const Job *first = (const Job *)jobs->data, *end = first + jobs->len;
  for (const Job *job = first; job < end; job++)
    PT_LAUNCH(((PtKernel){.file = "optimiser.cl", .name = "measure_gradient"}), job->pieces, 1,
              sums->buffer, PT_INT(job->first_piece), PT_IN(job->gradient),
              PT_IN(job->parameter->tensor->buffer), PT_IN(job->anchor), PT_FLOAT(job->pull),
              PT_INT(job->size));
  g_autoptr(GBytes) bytes = pt_tensor_read(sums, error);
  if (!bytes)
    return FALSE;
  const float *next = g_bytes_get_data(bytes, NULL);
  double squares = 0;
  for (const Job *job = first; job < end; job++)
    for (int piece = 0; piece < job->pieces; piece++, next += 2) {
      squares += next[0];
      update->anchor_loss += (double)next[1] * job->pull / 2;
    }
  update->gradient_norm = sqrt(squares);
  return TRUE;
}

static double scheduled_rate(const PtOptimiserSettings *s, int step) {
  if (step < s->warmup)
    return s->rate * (step + 1) / s->warmup;
  if (s->schedule == PT_RATE_CONSTANT)
    return s->rate;
  int done = s->epochs ? step / s->epoch_steps : step - s->warmup;
  int all = s->epochs ? s->epochs : MAX(s->steps - s->warmup, 1);
  return s->rate * (1 + cos(G_PI * done / all)) / 2;
}

static void apply(PtOptimiser *self, const Job *job, int step, const PtUpdate *update) {
  const PtOptimiserSettings *s = &self->settings;
  PtParameter *parameter = job->parameter;
  Memory *memory = memory_of(self, parameter);
  int updates = ++memory->updates;
  double rate = update->rate * parameter->rate;
  double clip = s->clip > 0 ? MIN(s->clip / (update->gradient_norm + 1e-6), 1) : 1;
  double ema = s->ema_from + (s->ema_to - s->ema_from) * step / MAX(s->steps - 1, 1);
  PT_LAUNCH(((PtKernel){.file = "optimiser.cl", .name = "adamw"}), job->pieces, 1,
            parameter->tensor->buffer, PT_IN(memory->moments->buffer),
            PT_IN(pt_tensor_buffer(parameter->average)), PT_IN(job->gradient), PT_IN(job->anchor),
            PT_FLOAT(job->pull), PT_INT(job->size), PT_FLOAT(clip), PT_FLOAT(1 - rate * s->decay),
            PT_FLOAT(rate / (1 - pow(s->beta1, updates))), PT_FLOAT(1 - s->beta1),
            PT_FLOAT(1 - s->beta2), PT_FLOAT(1 / sqrt(1 - pow(s->beta2, updates))),
            PT_FLOAT(EPSILON), PT_FLOAT(1 - ema));
  parameter->tensor->version++;
  if (parameter->average)
    parameter->average->version++;
}

gboolean pt_optimiser_update(PtOptimiser *self, int step, PtUpdate *update, GError **error) {
  int pieces = 0;
  g_autoptr(GArray) jobs = plan_jobs(self, &pieces);
  *update = (PtUpdate){.rate = scheduled_rate(&self->settings, step)};
  if (jobs->len > 0 && !measure(self, jobs, pieces, update, error))
    return FALSE;
  if (!isfinite(update->gradient_norm))
    return pt_fail(error, PT_ERROR_MODEL, "the gradient is not finite at step %d; try a lower rate",
                   step + 1);
  for (guint i = 0; i < jobs->len; i++)
    apply(self, &g_array_index(jobs, Job, i), step, update);
  g_hash_table_remove_all(self->gradients);
  return TRUE;
}

PtSafetensors *pt_optimiser_export(PtOptimiser *self, GError **error) {
  g_autoptr(PtSafetensors) file = pt_safetensors_copy(self->store->resumed);
  g_autoptr(GPtrArray) parameters = pt_store_list(self->store);
  for (guint i = 0; i < parameters->len; i++) {
    const PtParameter *parameter = parameters->pdata[i];
    if (pt_parameter_changes(parameter) &&
        !pt_store_export(file, parameter->name, parameter->rank, parameter->tensor, error))
      return NULL;
    if (parameter->rate == 0)
      continue;
    const Memory *memory = memory_of(self, parameter);
    g_autofree char *moments = g_strconcat("moments:", parameter->name, NULL);
    g_autofree char *average = g_strconcat("average:", parameter->name, NULL);
    g_hash_table_insert(file->metadata, g_strconcat("updates:", parameter->name, NULL),
                        g_strdup_printf("%d", memory->updates));
    if (!pt_store_export(file, moments, 2, memory->moments, error) ||
        (parameter->average &&
         !pt_store_export(file, average, parameter->rank, parameter->average, error)))
      return NULL;
  }
  return g_steal_pointer(&file);
}
