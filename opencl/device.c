#include "opencl/device.h"

#include "opencl/relay.h"

#include <string.h>

#define MAX_HANDLES 64
#define POOL_LIMIT ((gsize)512 << 20)

static char *device_text(cl_device_id id, cl_device_info what) {
  char text[1024] = "";
  clGetDeviceInfo(id, what, sizeof text - 1, text, NULL);
  return g_strdup(g_strstrip(text));
}

static PtDeviceInfo *describe(cl_platform_id platform, cl_device_id id) {
  char platform_name[256] = "";
  cl_device_type type = 0;
  PtDeviceInfo *info = g_new0(PtDeviceInfo, 1);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
  clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
  clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint), &info->compute_units, NULL);
  clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(cl_ulong), &info->memory, NULL);
  info->id = id;
  info->name = device_text(id, CL_DEVICE_NAME);
  info->driver = device_text(id, CL_DRIVER_VERSION);
  info->platform = g_strdup(platform_name);
  info->cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  return info;
}

static gpointer find_devices(G_GNUC_UNUSED gpointer unused) {
  GPtrArray *found = g_ptr_array_new();
  cl_platform_id platforms[MAX_HANDLES];
  cl_uint n_platforms = 0;
  int n_gpus = 0;
  if (clGetPlatformIDs(MAX_HANDLES, platforms, &n_platforms) != CL_SUCCESS)
    return found;
  for (cl_uint p = 0; p < MIN(n_platforms, MAX_HANDLES); p++) {
    cl_device_id ids[MAX_HANDLES];
    cl_uint n_ids = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_HANDLES, ids, &n_ids) != CL_SUCCESS)
      continue;
    for (cl_uint d = 0; d < MIN(n_ids, MAX_HANDLES); d++) {
      PtDeviceInfo *info = describe(platforms[p], ids[d]);
      g_ptr_array_insert(found, info->cpu ? -1 : n_gpus++, info);
    }
  }
  return found;
}

const GPtrArray *pt_device_list(GError **error) {
  static GOnce once = G_ONCE_INIT;
  const GPtrArray *devices = g_once(&once, find_devices, NULL);
  if (devices->len > 0)
    return devices;
  g_set_error(error, PT_CL_ERROR, CL_DEVICE_NOT_FOUND,
              "no OpenCL device was found; install a driver (pocl-opencl-icd runs on any CPU, and "
              "needs to write in %s)",
              g_get_user_cache_dir());
  return NULL;
}

static gboolean is_chosen(const char *choice, const PtDeviceInfo *info, guint position) {
  guint64 number;
  if (!choice || g_str_equal(choice, "auto"))
    return TRUE;
  if (g_str_equal(choice, "cpu") || g_str_equal(choice, "gpu"))
    return info->cpu == g_str_equal(choice, "cpu");
  if (g_ascii_string_to_unsigned(choice, 10, 0, G_MAXUINT, &number, NULL))
    return number == position;
  return strcasestr(info->name, choice) != NULL;
}

/* Under mpirun, the ranks on one machine take turns among the devices that are like the first. */
static const PtDeviceInfo *share_out(const GPtrArray *chosen) {
  const PtDeviceInfo *first = chosen->pdata[0];
  const char *rank = g_getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  guint alike = 1;
  while (alike < chosen->len &&
         g_str_equal(((PtDeviceInfo *)chosen->pdata[alike])->name, first->name))
    alike++;
  return chosen->pdata[rank ? g_ascii_strtoull(rank, NULL, 10) % alike : 0];
}

static const PtDeviceInfo *choose(const char *choice, GError **error) {
  const GPtrArray *devices = pt_device_list(error);
  if (!devices)
    return NULL;
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  for (guint i = 0; i < devices->len; i++)
    if (is_chosen(choice, devices->pdata[i], i))
      g_ptr_array_add(chosen, devices->pdata[i]);
  if (chosen->len > 0)
    return share_out(chosen);
  g_set_error(error, PT_CL_ERROR, CL_DEVICE_NOT_FOUND,
              "no OpenCL device matches \"%s\"; `pythia devices` lists them", choice);
  return NULL;
}

static PtDevice *device_new(const PtDeviceInfo *info, const PtTarget *target, GError **error) {
  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &info->id, NULL, NULL, &status);
  if (!pt_cl_check(status, "open the device", error))
    return NULL;
  cl_command_queue queue = clCreateCommandQueue(context, info->id, 0, &status);
  if (!pt_cl_check(status, "create a queue", error)) {
    clReleaseContext(context);
    return NULL;
  }
  PtDevice *device = g_new(PtDevice, 1);
  *device = (PtDevice){
      .info = info,
      .target = target,
      .context = context,
      .queue = queue,
      .pool = g_hash_table_new(NULL, NULL),
      .pool_limit = POOL_LIMIT,
      .pooling = !g_getenv("PYTHIA_NO_POOL"),
      .programs = g_hash_table_new(g_str_hash, g_str_equal),
  };
  g_mutex_init(&device->pool_lock);
  g_mutex_init(&device->relay_lock);
  g_mutex_init(&device->launch_lock);
  return device;
}

PtDevice *pt_device_open(const char *choice, const char *target_name, GError **error) {
  static GMutex lock;
  static GSList *opened;

  const PtDeviceInfo *info = choose(choice, error);
  if (!info)
    return NULL;
  const PtTarget *target =
      pt_target_choose(target_name ? target_name : g_getenv("PYTHIA_KERNELS"), info->cpu, error);
  if (!target)
    return NULL;

  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  for (GSList *link = opened; link; link = link->next) {
    PtDevice *device = link->data;
    if (device->info == info && device->target == target)
      return device;
  }
  PtDevice *device = device_new(info, target, error);
  if (device)
    opened = g_slist_prepend(opened, device);
  return device;
}

void pt_device_finish(PtDevice *device) {
  pt_relay_flush(device);
  clFinish(device->queue);
}
