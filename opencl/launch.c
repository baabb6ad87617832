#include "opencl/launch.h"

#include "opencl/program.h"
#include "opencl/relay.h"

typedef struct {
  cl_program handle;
  GHashTable *kernels; /* name -> Kernel */
} Program;

typedef struct {
  cl_kernel handle;
  size_t team; /* the size of work-group that it requires, or 0 */
} Kernel;

static Program *find_program(PtDevice *device, PtKernel kernel, GError **error) {
  const char *options = kernel.options ? kernel.options : "";
  g_autofree char *key = g_strconcat(kernel.file, " ", options, NULL);
  Program *program = g_hash_table_lookup(device->programs, key);
  if (program)
    return program;
  cl_program handle = pt_program_build(device, kernel.file, options, error);
  if (!handle)
    return NULL;
  program = g_new(Program, 1);
  *program = (Program){handle, g_hash_table_new(g_str_hash, g_str_equal)};
  g_hash_table_insert(device->programs, g_steal_pointer(&key), program);
  return program;
}

static const Kernel *find_kernel(PtDevice *device, PtKernel kernel, GError **error) {
  Program *program = find_program(device, kernel, error);
  if (!program)
    return NULL;
  Kernel *found = g_hash_table_lookup(program->kernels, kernel.name);
  if (found)
    return found;
  cl_int status;
  size_t required[3] = {0};
  cl_kernel handle = clCreateKernel(program->handle, kernel.name, &status);
  if (handle)
    status = clGetKernelWorkGroupInfo(handle, device->info->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                      sizeof required, required, NULL);
  if (!pt_cl_check(status, "find a kernel", error))
    return NULL;
  found = g_new(Kernel, 1);
  *found = (Kernel){handle, required[0]};
  g_hash_table_insert(program->kernels, g_strdup(kernel.name), found);
  return found;
}

static cl_int set_argument(cl_kernel kernel, guint position, PtArg arg) {
  if (arg.kind == PT_ARG_STRUCT)
    return clSetKernelArg(kernel, position, arg.size, arg.fields);
  if (arg.kind == PT_ARG_SCALAR)
    return clSetKernelArg(kernel, position, sizeof arg.integer, &arg.integer);
  return clSetKernelArg(kernel, position, sizeof(cl_mem), arg.buffer ? &arg.buffer->memory : NULL);
}

gboolean pt_launch_inherit(PtBuffer *output, const PtBuffer *input) {
  if (input && !output->error && pt_buffer_check(input, &output->error) &&
      input->device != output->device)
    pt_cl_check(CL_INVALID_CONTEXT, "combine tensors from two devices", &output->error);
  return !output->error;
}

void pt_launch_at_once(PtKernel kernel, gsize width, gsize height, PtBuffer *output,
                       const PtArg *args, guint n_args) {
  for (guint i = 0; i < n_args; i++)
    if (args[i].kind == PT_ARG_BUFFER)
      pt_launch_inherit(output, args[i].buffer);
  if (output->error)
    return;

  PtDevice *device = output->device;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&device->launch_lock);
  const Kernel *found = find_kernel(device, kernel, &output->error);
  if (!found)
    return;
  cl_int status = set_argument(found->handle, 0, PT_IN(output));
  for (guint i = 0; i < n_args && status == CL_SUCCESS; i++)
    status = set_argument(found->handle, i + 1, args[i]);

  /* On a CPU a work-item is a task for a thread, and PoCL compiles anew for each local size. */
  const size_t group[] = {MAX(found->team, 1), 1}, grid[] = {width * group[0], height};
  if (status == CL_SUCCESS)
    status = clEnqueueNDRangeKernel(device->queue, found->handle, 2, NULL, grid,
                                    found->team || device->info->cpu ? group : NULL, 0, NULL, NULL);
  pt_cl_check(status, "launch a kernel", &output->error);
}

void pt_launch(PtKernel kernel, gsize width, gsize height, PtBuffer *output, const PtArg *args,
               guint n_args) {
  pt_relay_flush(output->device);
  pt_launch_at_once(kernel, width, height, output, args, n_args);
}
