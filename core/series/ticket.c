#include "core/series/ticket.h"

#include <math.h>

PT_DEFINE_SHARED(PtTicket, pt_ticket, NULL)

PtTicket *pt_ticket_new(guint64 run_seed, gboolean validation, int step, int index) {
  g_autofree char *purpose = g_strdup_printf("batch %d %d", validation ? -1 : step, index);
  g_autoptr(GRand) random = pt_random_new(run_seed, purpose);
  guint64 high = g_rand_int(random);
  PtTicket *ticket = g_atomic_rc_box_new0(PtTicket);
  *ticket =
      (PtTicket){high << 32 | g_rand_int(random), validation, step, index, .ranks = 1, .weight = 1};
  return ticket;
}

static int first_of_rank(const PtTicket *ticket, int rank, int total) {
  return (int)((gint64)total * rank / ticket->ranks);
}

gboolean pt_ticket_takes(const PtTicket *ticket, int index, int total) {
  int first = first_of_rank(ticket, ticket->rank, total);
  return index == first ||
         (index > first && index < first_of_rank(ticket, ticket->rank + 1, total));
}

void pt_ticket_take(PtTicket *ticket, GPtrArray *windows) {
  int total = (int)windows->len;
  if (total == 0)
    return;
  ticket->first = first_of_rank(ticket, ticket->rank, total);
  int count = first_of_rank(ticket, ticket->rank + 1, total) - ticket->first;
  ticket->weight = (double)count / total;
  g_ptr_array_remove_range(windows, 0, ticket->first);
  g_ptr_array_set_size(windows, MAX(count, 1));
}

GRand *pt_ticket_random(const PtTicket *ticket, const char *purpose, int index) {
  g_autofree char *own = g_strdup_printf("%s %d", purpose, ticket->first + index);
  return pt_random_new(ticket->seed, own);
}

GRand *pt_random_new(guint64 seed, const char *purpose) {
  gsize length = strlen(purpose);
  g_autofree guint32 *words = g_new0(guint32, length + 2);
  words[0] = (guint32)seed;
  words[1] = (guint32)(seed >> 32);
  for (gsize i = 0; i < length; i++)
    words[i + 2] = (guchar)purpose[i];
  return g_rand_new_with_seed_array(words, length + 2);
}

double pt_random_normal(GRand *random) {
  double radius = sqrt(-2 * log(1 - g_rand_double(random)));
  return radius * cos(2 * G_PI * g_rand_double(random));
}
