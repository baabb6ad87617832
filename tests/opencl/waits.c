/* Preloaded into a program, this writes a line to standard error whenever the host waits for the
 * device. It stands in front of the driver, and so sees CLBlast's calls too. */
#include "opencl/opencl.h"

#include <dlfcn.h>
#include <stdio.h>

#define PASS_ON(waits, function, ...)                                \
  ((waits) ? (void)fputs("wait: " #function "\n", stderr) : (void)0, \
   ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))(__VA_ARGS__))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

cl_int clFinish(cl_command_queue queue) {
  return PASS_ON(TRUE, clFinish, queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  return PASS_ON(TRUE, clWaitForEvents, count, events);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t size, void *to, cl_uint count, const cl_event *events,
                           cl_event *event) {
  return PASS_ON(blocking, clEnqueueReadBuffer, queue, memory, blocking, offset, size, to, count,
                 events, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                            size_t size, const void *from, cl_uint count, const cl_event *events,
                            cl_event *event) {
  return PASS_ON(blocking, clEnqueueWriteBuffer, queue, memory, blocking, offset, size, from, count,
                 events, event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                         const cl_event *events, cl_event *event, cl_int *status) {
  return PASS_ON(blocking, clEnqueueMapBuffer, queue, memory, blocking, flags, offset, size, count,
                 events, event, status);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
