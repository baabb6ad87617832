#include "plugins/train/ranks.h"

#include "core/shipped.h"
#include "plugins/base/messages.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

/* By default mpirun binds each rank to one core or socket, as suits a program without threads. */
static void note_idle_cores(gpointer element) {
  const char *neighbours = g_getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  cpu_set_t own, launchers;
  if (!neighbours || sched_getaffinity(0, sizeof own, &own) != 0 ||
      sched_getaffinity(getppid(), sizeof launchers, &launchers) != 0)
    return;
  gint64 used = g_ascii_strtoll(neighbours, NULL, 10) * CPU_COUNT(&own),
         all = CPU_COUNT(&launchers);
  if (used < all)
    pt_post_note(element,
                 "the ranks on this machine are bound to %d of its %d processors; give mpirun "
                 "--bind-to none to use them all",
                 (int)used, (int)all);
}

gboolean pt_find_ranks(gpointer element, GError **error) {
  static gboolean connected;
  const char *size = g_getenv("OMPI_COMM_WORLD_SIZE");
  if (!size || g_str_equal(size, "1") || connected)
    return TRUE;
  g_autofree char *path = pt_find_shipped("gst-pythia/mpi.so", "mpi.so");
  if (!path)
    return pt_fail(error, PT_ERROR_SETTING,
                   "mpirun has started %s ranks, but gst-pythia was built without MPI; install "
                   "libopenmpi-dev, and build with -Dmpi=enabled",
                   size);
  void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  __typeof__(&pt_mpi_start) start = module ? dlsym(module, "pt_mpi_start") : NULL;
  if (!start)
    return pt_fail(error, PT_ERROR_SETTING, "cannot load MPI; install openmpi-bin\n%s", dlerror());
  pt_cluster_connect(start());
  connected = TRUE;
  note_idle_cores(element);
  return TRUE;
}
