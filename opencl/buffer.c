#include "opencl/buffer.h"

#include "opencl/relay.h"

#define LARGEST_POOLED ((gsize)256 << 20)
#define LARGEST_QUEUED ((gsize)1 << 20)

/* Four classes to each power of two waste at most a fifth of a buffer. */
static gsize size_class(gsize size) {
  gsize step = MAX(((gsize)1 << g_bit_storage(size)) / 8, 4096);
  return (size / step + 1) * step;
}

/* The memory may still be in use by queued kernels; the queue's order makes its reuse safe. */
static cl_mem pool_take(PtDevice *device, gsize capacity) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device->pool_lock);
  device->lent_bytes += capacity;
  device->pool_limit = MAX(device->pool_limit, device->lent_bytes + device->lent_bytes / 2);
  GQueue *idle = g_hash_table_lookup(device->pool, GSIZE_TO_POINTER(capacity));
  cl_mem memory = idle ? g_queue_pop_head(idle) : NULL;
  if (memory)
    device->pool_bytes -= capacity;
  return memory;
}

static gboolean release_class(G_GNUC_UNUSED gpointer capacity, gpointer idle,
                              G_GNUC_UNUSED gpointer unused) {
  while (!g_queue_is_empty(idle))
    clReleaseMemObject(g_queue_pop_head(idle));
  g_queue_free(idle);
  return TRUE;
}

/* A full pool is emptied, so that sizes no longer in use cannot keep out those that are. */
static void pool_give(PtDevice *device, gsize capacity, cl_mem memory) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device->pool_lock);
  device->lent_bytes -= capacity;
  if (!memory)
    return;
  if (device->pool_bytes + capacity > device->pool_limit) {
    g_hash_table_foreach_remove(device->pool, release_class, NULL);
    device->pool_bytes = 0;
  }
  GQueue *idle = g_hash_table_lookup(device->pool, GSIZE_TO_POINTER(capacity));
  if (!idle)
    g_hash_table_insert(device->pool, GSIZE_TO_POINTER(capacity), idle = g_queue_new());
  g_queue_push_head(idle, memory);
  device->pool_bytes += capacity;
}

static PtBuffer *buffer_new(PtDevice *device, gsize size) {
  PtBuffer *buffer = g_atomic_rc_box_new0(PtBuffer);
  buffer->device = device;
  buffer->size = size;
  return buffer;
}

static void allocate(PtBuffer *buffer, cl_mem_flags flags, gsize size, const void *host) {
  cl_int status;
  buffer->memory = clCreateBuffer(buffer->device->context, flags, size, (void *)host, &status);
  pt_cl_check(status, "allocate memory; try a smaller batch or context", &buffer->error);
}

PtBuffer *pt_buffer_new(PtDevice *device, gsize size) {
  PtBuffer *buffer = buffer_new(device, size);
  if (device->pooling && size < LARGEST_POOLED) {
    buffer->capacity = size_class(size);
    buffer->memory = pool_take(device, buffer->capacity);
  }
  /* Left to itself, PoCL allocates at the first launch, where it aborts if memory is short. */
  cl_mem_flags now = device->info->cpu ? CL_MEM_ALLOC_HOST_PTR : 0;
  if (!buffer->memory)
    allocate(buffer, CL_MEM_READ_WRITE | now, MAX(size, buffer->capacity), NULL);
  return buffer;
}

static void CL_CALLBACK free_copy(cl_event written, G_GNUC_UNUSED cl_int status, void *copy) {
  g_free(copy);
  clReleaseEvent(written);
}

/* A GPU's driver may wait for the device to allocate or to free, so the small uploads of each batch
 * take pooled memory, and their turn in the queue. */
static PtBuffer *upload_in_turn(PtDevice *device, const void *data, gsize size) {
  PtBuffer *buffer = pt_buffer_new(device, size);
  g_autofree void *copy = g_memdup2(data, size);
  cl_event written;
  if (!buffer->error && pt_cl_check(clEnqueueWriteBuffer(device->queue, buffer->memory, CL_FALSE, 0,
                                                         size, copy, 0, NULL, &written),
                                    "upload", &buffer->error))
    clSetEventCallback(written, CL_COMPLETE, free_copy, g_steal_pointer(&copy));
  return buffer;
}

PtBuffer *pt_buffer_upload(PtDevice *device, const void *data, gsize size) {
  if (pt_device_has_teams(device) && size > 0 && size < LARGEST_QUEUED)
    return upload_in_turn(device, data, size);
  PtBuffer *buffer = buffer_new(device, size);
  allocate(buffer, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, data);
  return buffer;
}

static void CL_CALLBACK release_bytes(G_GNUC_UNUSED cl_mem memory, void *bytes) {
  g_bytes_unref(bytes);
}

PtBuffer *pt_buffer_wrap(PtDevice *device, GBytes *bytes) {
  gsize size;
  const void *data = g_bytes_get_data(bytes, &size);
  if (!device->info->cpu || (guintptr)data % PT_BUFFER_ALIGNMENT != 0)
    return pt_buffer_upload(device, data, size);
  PtBuffer *buffer = buffer_new(device, size);
  allocate(buffer, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, size, data);
  if (buffer->memory)
    clSetMemObjectDestructorCallback(buffer->memory, release_bytes, g_bytes_ref(bytes));
  return buffer;
}

gboolean pt_buffer_check(const PtBuffer *buffer, GError **error) {
  if (buffer->error)
    g_propagate_error(error, g_error_copy(buffer->error));
  return !buffer->error;
}

GBytes *pt_buffer_read(const PtBuffer *buffer, GError **error) {
  pt_relay_flush(buffer->device);
  if (!pt_buffer_check(buffer, error))
    return NULL;
  void *data = g_aligned_alloc(1, buffer->size, PT_BUFFER_ALIGNMENT);
  g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(data, buffer->size, g_aligned_free, data);
  cl_int status = clEnqueueReadBuffer(buffer->device->queue, buffer->memory, CL_TRUE, 0,
                                      buffer->size, data, 0, NULL, NULL);
  return pt_cl_check(status, "read a result", error) ? g_steal_pointer(&bytes) : NULL;
}

PtBuffer *pt_buffer_ref(PtBuffer *buffer) {
  return g_atomic_rc_box_acquire(buffer);
}

static void buffer_clear(gpointer data) {
  PtBuffer *buffer = data;
  if (buffer->capacity)
    pool_give(buffer->device, buffer->capacity, buffer->memory);
  else if (buffer->memory)
    clReleaseMemObject(buffer->memory);
  g_clear_error(&buffer->error);
}

void pt_buffer_unref(PtBuffer *buffer) {
  g_atomic_rc_box_release_full(buffer, buffer_clear);
}
