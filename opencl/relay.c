#include "opencl/relay.h"

#define SOURCES "product.cl lists.cl dense.cl sparse.cl relay.cl"

/* As in kernels/relay.cl. */
#define MOST_STEPS 8
#define MOST_BUFFERS 24
#define COUNTER_BYTES 128

typedef struct {
  PtSizes sizes;
  cl_int buffers[PT_RELAY_BUFFERS]; /* counted from 1 */
} Link;

typedef struct {
  cl_int rows, blocks, crew, n_steps, n_tasks;
  Link links[MOST_STEPS];
} Plan;

struct PtRelay {
  PtPrecision precision;
  Plan plan;
  GPtrArray *buffers;
  gsize row_words, spare_words;
};

static PtRelay *relay_new(const PtRelayStep *first) {
  PtRelay *relay = g_new(PtRelay, 1);
  *relay = (PtRelay){first->precision,
                     {.rows = first->shares.rows, .crew = first->shares.crew},
                     g_ptr_array_new_with_free_func((GDestroyNotify)pt_buffer_unref)};
  return relay;
}

static PtBuffer *output_of(const PtRelay *relay, int step) {
  return relay->buffers->pdata[relay->plan.links[step].buffers[PT_RELAY_Y] - 1];
}

static void launch(PtDevice *device, const PtRelay *relay) {
  const Plan *plan = &relay->plan;
  gsize workers = MIN(device->info->compute_units, (gsize)plan->blocks * plan->n_tasks);
  gsize words = pt_pieces(plan->rows, plan->blocks) * relay->row_words + relay->spare_words;
  words += PT_CHUNK - words % PT_CHUNK;
  gsize counter_bytes = COUNTER_BYTES * (1 + (gsize)plan->blocks);
  g_autofree void *zeros = g_malloc0(counter_bytes);
  g_autoptr(PtBuffer) counters = pt_buffer_upload(device, zeros, counter_bytes);
  g_autoptr(PtBuffer) scratch = pt_buffer_new(device, workers * words * sizeof(cl_uint));
  cl_ulong scratch_words = words;
  PtArg args[3 + MOST_BUFFERS] = {PT_IN(scratch), PT_STRUCT(scratch_words), PT_STRUCT(*plan)};
  for (guint i = 0; i < relay->buffers->len; i++)
    args[3 + i] = PT_IN(relay->buffers->pdata[i]);
  pt_launch_at_once(pt_precision_kernel(SOURCES, "multiply", relay->precision), workers, 1,
                    counters, args, G_N_ELEMENTS(args));
  for (int step = 0; step < plan->n_steps; step++)
    pt_launch_inherit(output_of(relay, step), counters);
}

static void flush(PtDevice *device) {
  g_autofree PtRelay *relay = g_steal_pointer(&device->relay);
  if (!relay)
    return;
  launch(device, relay);
  g_ptr_array_unref(relay->buffers);
}

void pt_relay_flush(PtDevice *device) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device->relay_lock);
  flush(device);
}

/* A block of rows may run ahead of the others, so a step can read only its own rows of an earlier
 * one's output. */
static gboolean reads_whole_output(const PtRelay *relay, const PtRelayStep *step) {
  for (int earlier = 0; earlier < relay->plan.n_steps; earlier++)
    for (int i = PT_RELAY_PACKED; i < PT_RELAY_BUFFERS; i++)
      if (step->buffers[i] == output_of(relay, earlier))
        return TRUE;
  return FALSE;
}

/* OpenCL does not promise that a work-item sees what another has written, but x86 does. */
static gboolean can_join(const PtDevice *device, const PtRelayStep *step) {
  const PtRelay *relay = device->relay;
  guint buffers = relay->buffers->len;
  for (int i = 0; i < PT_RELAY_BUFFERS; i++)
    buffers += step->buffers[i] && !g_ptr_array_find(relay->buffers, step->buffers[i], NULL);
  return device->info->cpu && device->target->assembly && step->precision == relay->precision &&
         step->shares.rows == relay->plan.rows && step->shares.crew == relay->plan.crew &&
         relay->plan.n_steps < MOST_STEPS && buffers <= MOST_BUFFERS &&
         !reads_whole_output(relay, step);
}

static int number_buffer(PtRelay *relay, const PtBuffer *buffer) {
  guint position = relay->buffers->len;
  if (buffer && !g_ptr_array_find(relay->buffers, buffer, &position))
    g_ptr_array_add(relay->buffers, pt_buffer_ref((PtBuffer *)buffer));
  return buffer ? (int)position + 1 : 0;
}

void pt_relay_add(const PtRelayStep *step) {
  PtBuffer *y = (PtBuffer *)step->buffers[PT_RELAY_Y];
  PtDevice *device = y->device;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device->relay_lock);
  if (device->relay && !can_join(device, step))
    flush(device);
  for (int i = PT_RELAY_X; i < PT_RELAY_BUFFERS; i++)
    if (!pt_launch_inherit(y, step->buffers[i]))
      return;

  PtRelay *relay = device->relay = device->relay ? device->relay : relay_new(step);
  Link *link = relay->plan.links + relay->plan.n_steps++;
  link->sizes = step->sizes;
  for (int i = 0; i < PT_RELAY_BUFFERS; i++)
    link->buffers[i] = number_buffer(relay, step->buffers[i]);
  relay->plan.n_tasks += step->sizes.parts;
  relay->plan.blocks = MAX(relay->plan.blocks, step->shares.blocks);
  relay->row_words = MAX(relay->row_words, step->row_words);
  relay->spare_words = MAX(relay->spare_words, step->spare_words);
}
