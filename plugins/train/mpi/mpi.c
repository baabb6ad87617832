/* A PtTransport on MPI. It is a module of its own, so that only a process under mpirun loads MPI.
 * An error in MPI ends every rank, as is its default. */
#include "plugins/train/ranks.h"

#include <mpi.h>

#define POLL_MICROSECONDS 50
#define LONGEST_MESSAGE ((gsize)1 << 28)

static PtTransport transport;

/* MPI_Wait() alone would spin, and take a core from a rank that is still computing. */
static void doze_until_done(MPI_Request request) {
  for (int done; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
    g_usleep(POLL_MICROSECONDS);
}

static GPtrArray *gather(GBytes *own) {
  int size = (int)g_bytes_get_size(own);
  g_autofree int *sizes = g_new0(int, transport.size), *starts = g_new0(int, transport.size + 1);
  MPI_Request request;
  MPI_Iallgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, MPI_COMM_WORLD, &request);
  doze_until_done(request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int rank = 0; rank < transport.size; rank++)
    starts[rank + 1] = starts[rank] + sizes[rank];
  g_autofree char *all = g_malloc0(starts[transport.size]);
  MPI_Allgatherv(g_bytes_get_data(own, NULL), size, MPI_BYTE, all, sizes, starts, MPI_BYTE,
                 MPI_COMM_WORLD);
  GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (int rank = 0; rank < transport.size; rank++)
    g_ptr_array_add(messages, g_bytes_new(all + starts[rank], sizes[rank]));
  return messages;
}

static void add(float *values, gsize count) {
  for (gsize first = 0; first < count; first += LONGEST_MESSAGE)
    MPI_Allreduce(MPI_IN_PLACE, values + first, (int)MIN(count - first, LONGEST_MESSAGE), MPI_FLOAT,
                  MPI_SUM, MPI_COMM_WORLD);
}

/* mpirun ends every rank when one exits without finalising. */
static void finalise(void) {
  if (pt_cluster_disconnect())
    MPI_Finalize();
}

const PtTransport *pt_mpi_start(void) {
  int threading;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
  transport = (PtTransport){.gather = gather, .add = add};
  MPI_Comm_rank(MPI_COMM_WORLD, &transport.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &transport.size);
  (void)atexit(finalise);
  return &transport;
}
