#include "core/train/cluster.h"

#include <math.h>

/* Every message starts with one, so any two calls that gather can answer each other. */
typedef enum { PRESENT, FINISHED, STOPPED, EXITING } Presence;

static const PtTransport *cluster;
static gboolean in_run, deserted;

void pt_cluster_connect(const PtTransport *transport) {
  cluster = transport;
}

int pt_cluster_rank(void) {
  return cluster ? cluster->rank : 0;
}

int pt_cluster_size(void) {
  return in_run ? cluster->size : 1;
}

gboolean pt_cluster_enter(GError **error) {
  if (!cluster)
    return TRUE;
  if (in_run)
    return pt_fail(error, PT_ERROR_PIPELINE, "under mpirun a process can have only one trainsink");
  in_run = TRUE;
  deserted = FALSE;
  return TRUE;
}

typedef struct {
  Presence least, most;
  int rank_of_most;
} Census;

static GPtrArray *variants_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
}

/* Adds what each rank says to `news`, unless that is NULL. */
static Census call_roll(Presence presence, GVariant *own, GPtrArray *news) {
  g_autoptr(GVariant) message = g_variant_ref_sink(g_variant_new("(uv)", presence, own));
  g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(message);
  g_autoptr(GPtrArray) answers = cluster->gather(bytes);
  Census census = {EXITING, PRESENT, 0};
  for (int rank = 0; rank < cluster->size; rank++) {
    g_autoptr(GVariant) answer = g_variant_ref_sink(
        g_variant_new_from_bytes(G_VARIANT_TYPE("(uv)"), answers->pdata[rank], FALSE));
    g_autoptr(GVariant) said = NULL;
    guint32 theirs;
    g_variant_get(answer, "(uv)", &theirs, &said);
    /* A rank with other stages is at another meeting, and is as good as gone. */
    if (presence == PRESENT && theirs == PRESENT &&
        !g_variant_is_of_type(said, g_variant_get_type(own)))
      theirs = STOPPED;
    census = (Census){MIN(census.least, theirs), MAX(census.most, theirs),
                      theirs > census.most ? rank : census.rank_of_most};
    if (news)
      g_ptr_array_add(news, g_steal_pointer(&said));
  }
  return census;
}

GPtrArray *pt_cluster_meet(GVariant *own) {
  g_autoptr(GVariant) held = g_variant_ref_sink(own);
  g_autoptr(GPtrArray) news = variants_new();
  if (!in_run)
    g_ptr_array_add(news, g_steal_pointer(&held));
  else if (deserted || (deserted = call_roll(PRESENT, held, news).most > PRESENT))
    return NULL;
  return g_steal_pointer(&news);
}

double pt_cluster_total(double own) {
  g_autoptr(GPtrArray) all = pt_cluster_meet(g_variant_new_double(own));
  double total = all ? 0 : own;
  for (guint rank = 0; all && rank < all->len; rank++)
    total += g_variant_get_double(all->pdata[rank]);
  return total;
}

double pt_cluster_reweigh(int count, double weight) {
  double total = pt_cluster_total(weight > 0 ? count : 0);
  return total == 0 && !deserted ? NAN : weight > 0 && count > 0 ? count / total / weight : 0;
}

gboolean pt_cluster_agree(const char *description, GError **error) {
  g_autofree char *valid = g_utf8_make_valid(description, -1);
  g_autoptr(GPtrArray) all = pt_cluster_meet(g_variant_new_string(valid));
  for (guint rank = 1; all && rank < all->len; rank++)
    if (!g_variant_equal(all->pdata[0], all->pdata[rank]))
      return pt_fail(error, PT_ERROR_SETTING,
                     "rank %u has another run than rank 0; give every rank the same command, model "
                     "and shared folder\nIt has %s, not %s",
                     rank, g_variant_get_string(all->pdata[rank], NULL),
                     g_variant_get_string(all->pdata[0], NULL));
  return TRUE;
}

/* A rank that cannot read its part still takes its turn, and spoils the sum for all. */
PtTensor *pt_cluster_add(const PtTensor *like, const PtTensor *own, float weight) {
  gsize count = (gsize)like->rows * like->columns;
  GError *error = NULL;
  g_autoptr(GBytes) bytes = own ? pt_tensor_read(own, &error) : NULL;
  const float *from = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
  g_autofree float *values = g_new(float, count);
  for (gsize i = 0; i < count; i++)
    values[i] = from ? weight * from[i] : error ? NAN : 0;
  cluster->add(values, count);
  PtDevice *device = pt_tensor_device(like);
  return error ? pt_tensor_failed(device, like->rows, like->columns, error)
               : pt_tensor_upload(device, values, like->rows, like->columns);
}

static Census wait_for_all(Presence own, Presence least) {
  Census census;
  do
    census = call_roll(own, g_variant_new("()"), NULL);
  while (census.least < least);
  return census;
}

gboolean pt_cluster_leave(gboolean finished, GError **error) {
  if (!in_run)
    return TRUE;
  Census census = wait_for_all(finished ? FINISHED : STOPPED, FINISHED);
  in_run = FALSE;
  return census.most == FINISHED ||
         pt_fail(error, PT_ERROR_PIPELINE,
                 "rank %d has failed or was stopped; the same command continues the run",
                 census.rank_of_most);
}

gboolean pt_cluster_disconnect(void) {
  if (!in_run)
    wait_for_all(EXITING, EXITING);
  return !in_run;
}
