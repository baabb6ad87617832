/* Launching kernels. */
#pragma once

#include "opencl/buffer.h"

typedef struct {
  const char *file; /* in kernels/; or several, with spaces between */
  const char *name;
  const char *options; /* for the compiler, or NULL; each set is a program of its own */
} PtKernel;

typedef struct {
  enum { PT_ARG_BUFFER, PT_ARG_SCALAR, PT_ARG_STRUCT } kind;
  union {
    const PtBuffer *buffer; /* NULL reaches the kernel as a null pointer */
    cl_int integer;
    cl_float real;
    const void *fields;
  };
  gsize size; /* of a struct */
} PtArg;

#define PT_IN(value) ((PtArg){PT_ARG_BUFFER, .buffer = (value)})
#define PT_INT(value) ((PtArg){PT_ARG_SCALAR, .integer = (value)})
#define PT_FLOAT(value) ((PtArg){PT_ARG_SCALAR, .real = (value)})
/* A driver copies each argument several times, so a kernel that is launched often takes one struct.
 */
#define PT_STRUCT(variable) \
  ((PtArg){PT_ARG_STRUCT, .fields = &(variable), .size = sizeof(variable)})

/* Enqueues a grid of `width` x `height` tasks, each for a team if this is a TEAM_KERNEL
 * (kernels/team.cl), or else for a work-item. The kernel's first argument is `output`, which takes
 * on any failure of the launch or of an input. */
#define PT_LAUNCH(kernel, width, height, output, ...)              \
  pt_launch(kernel, width, height, output, (PtArg[]){__VA_ARGS__}, \
            sizeof((PtArg[]){__VA_ARGS__}) / sizeof(PtArg))

void pt_launch(PtKernel kernel, gsize width, gsize height, PtBuffer *output, const PtArg *args,
               guint n_args);

/* The same, ahead of any products that wait in a relay (relay.h). */
void pt_launch_at_once(PtKernel kernel, gsize width, gsize height, PtBuffer *output,
                       const PtArg *args, guint n_args);

/* Passes the failure of `input`, if any, to `output`. TRUE while `output` is sound. */
gboolean pt_launch_inherit(PtBuffer *output, const PtBuffer *input);

/* How many pieces of `size` cover `count`. */
static inline int pt_pieces(int count, int size) {
  return (count + size - 1) / size;
}
