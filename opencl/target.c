#include "opencl/target.h"

/* Whole warps and wavefronts on every maker's GPUs, and far below their limits on a work-group. */
#define GPU_TEAM 64

const PtTarget pt_targets[] = {
    {"avx512-bf16", 16, 4, 1, .assembly = TRUE, .vnni = TRUE, .bf16 = TRUE},
    {"avx512-vnni", 16, 4, 1, .assembly = TRUE, .vnni = TRUE},
    {"avx512", 16, 4, 1, .assembly = TRUE},
    {"avx2-vnni", 8, 2, 1, .assembly = TRUE, .vnni = TRUE},
    {"avx2", 8, 2, 1, .assembly = TRUE},
    {"plain", 8, 2, 1, .assembly = FALSE},
    {"teams", 8, 2, GPU_TEAM, .clblast = FALSE},
    {"clblast", 8, 2, GPU_TEAM, .clblast = TRUE},
    {0},
};

#if defined(__x86_64__)
#include <cpuid.h>

static gboolean has_avx_vnni(void) {
  unsigned a, b, c, d;
  return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & bit_AVXVNNI);
}

gboolean pt_target_is_supported(const PtTarget *target) {
  if (!target->assembly)
    return TRUE;
  if (target->lanes == 8)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           (!target->vnni || has_avx_vnni());
  return __builtin_cpu_supports("avx512bw") &&
         (!target->vnni || __builtin_cpu_supports("avx512vnni")) &&
         (!target->bf16 || __builtin_cpu_supports("avx512bf16"));
}
#else
gboolean pt_target_is_supported(const PtTarget *target) {
  return !target->assembly;
}
#endif

const PtTarget *pt_target_choose(const char *name, gboolean cpu, GError **error) {
  g_autoptr(GString) choices = g_string_new(NULL);
  for (const PtTarget *target = pt_targets; target->name; target++) {
    if (!pt_target_is_supported(target))
      continue;
    if (name && *name ? g_str_equal(name, target->name) : cpu || target->clblast)
      return target;
    g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", target->name);
  }
  g_set_error(error, PT_CL_ERROR, CL_INVALID_VALUE,
              "this machine cannot run \"%s\" kernels; choose from %s", name, choices->str);
  return NULL;
}

char *pt_target_options(const PtTarget *target) {
  return g_strdup_printf(
      "-DLANES=%d -DTILE_VECTORS=%d -DTEAM=%d -DASSEMBLY=%d -DVNNI=%d -DDOT_BF16=%d", target->lanes,
      target->tile_vectors, target->team, target->assembly, target->vnni, target->bf16);
}
