#include "opencl/device.h"
#include "tools/cli/commands.h"

#include <stdio.h>

static gboolean run(G_GNUC_UNUSED PtArguments *arguments, GError **error) {
  const GPtrArray *devices = pt_device_list(error);
  for (guint i = 0; devices && i < devices->len; i++) {
    const PtDeviceInfo *info = devices->pdata[i];
    const PtTarget *target = pt_target_choose(g_getenv("PYTHIA_KERNELS"), info->cpu, error);
    if (!target)
      return FALSE;
    printf("%u  %s%s\n   %s, %u compute units, %.1f GiB, %s %s, %s kernels\n", i, info->name,
           i == 0 ? " (default)" : "", info->cpu ? "cpu" : "gpu", info->compute_units,
           (double)info->memory / (1 << 30), info->platform, info->driver, target->name);
  }
  return devices != NULL;
}

const PtCommand pt_devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the OpenCL devices",
    .run = run,
};
