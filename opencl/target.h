/* The instruction sets that the kernels are written for. */
#pragma once

#include "opencl/opencl.h"

typedef struct {
  const char *name;
  int lanes;         /* 32-bit words in a vector */
  int tile_vectors;  /* vectors across a register tile */
  int team;          /* work-items that share a task (kernels/team.cl) */
  gboolean assembly; /* use x86 assembly, if the kernel compiler itself targets it */
  gboolean vnni;     /* has vpdpbusd */
  gboolean bf16;     /* has vdpbf16ps */
  gboolean clblast;  /* f32 products go to CLBlast */
} PtTarget;

/* Every target, fastest on a CPU first, ending in one with no name. */
extern const PtTarget pt_targets[];

/* Whether the host's processor has the target's instructions. */
gboolean pt_target_is_supported(const PtTarget *target);

/* The target called `name`, or for NULL the best one for this kind of device. */
const PtTarget *pt_target_choose(const char *name, gboolean cpu, GError **error);

/* The compiler options that select the target in kernels/vector.cl and kernels/team.cl. */
char *pt_target_options(const PtTarget *target);
