/* A perceptron over a text's vector and its hashed words scores a list of choices: fixed gains, and
 * the three things that a stated percentage can mean. */
#include "core/pythia/reader.h"

#include "core/order.h"
#include "core/series/ticket.h"
#include "core/tensor/loss.h"
#include "core/tensor/mix.h"
#include "core/text/words.h"

#include <math.h>
#include <stdlib.h>

#define WIDTH 64
#define BUCKETS 16384
#define WORD_WEIGHT 0.3F

#define VECTOR_NOISE 0.3
#define WORD_DROPOUT 0.3

/* A choice this likely is taken at its word, so that a stop is zero at every level. */
#define SURE 0.8

/* How near, in square roots, a choice must be to a true gain to count as right. */
#define TOLERANCE 0.02
#define IMPOSSIBLE (-1e4F)

static const double fixed_gains[] = {0,   0.1, 0.2,  0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1,
                                     1.1, 1.2, 1.35, 1.5, 1.7, 2,   2.4, 3,   4,   6};

enum { STATED_RISE = G_N_ELEMENTS(fixed_gains), STATED_FALL, STATED_LEVEL, CHOICES };

typedef struct {
  double gain; /* NaN if the text does not allow it */
  double weight;
} Choice;

static void list_choices(Choice *choices, const char *text) {
  double share = pt_find_percentage(text);
  for (int i = 0; i < STATED_RISE; i++)
    choices[i].gain = fixed_gains[i];
  choices[STATED_RISE].gain = 1 + share;
  choices[STATED_FALL].gain = share <= 1 ? 1 - share : NAN;
  choices[STATED_LEVEL].gain = share;
}

static GRand *noise_for(const PtTicket *ticket, const char *purpose,
                        const PtEventReading *reading) {
  g_autofree char *own = g_strconcat(purpose, " ", reading->text, NULL);
  return ticket ? pt_ticket_random(ticket, own, reading->window) : NULL;
}

/* Each row is a text's vector, and whether it states a percentage. */
static PtTensor *upload_vectors(PtDevice *device, const PtTexts *texts, const GArray *readings,
                                const PtTicket *ticket) {
  int width = texts->width + 1;
  g_autofree float *rows = g_new(float, (gsize)readings->len *width);
  for (guint r = 0; r < readings->len; r++) {
    const char *text = g_array_index(readings, PtEventReading, r).text;
    g_autoptr(GRand) noise =
        noise_for(ticket, "vector", &g_array_index(readings, PtEventReading, r));
    const float *vector = pt_texts_find(texts, text);
    float *row = rows + (gsize)r * width;
    for (int i = 0; i < texts->width; i++)
      row[i] = vector[i] + (noise ? (float)(VECTOR_NOISE * pt_random_normal(noise)) : 0);
    row[texts->width] = !isnan(pt_find_percentage(text));
  }
  return pt_tensor_upload(device, rows, (int)readings->len, width);
}

static GArray *list_words(const GArray *readings, const PtTicket *ticket) {
  GArray *terms = pt_terms_new();
  pt_terms_add(terms, 0, 0, 0);
  for (guint r = 0; r < readings->len; r++) {
    g_autoptr(GRand) noise =
        noise_for(ticket, "words", &g_array_index(readings, PtEventReading, r));
    g_autoptr(GArray) words =
        pt_hash_words(g_array_index(readings, PtEventReading, r).text, BUCKETS);
    for (guint i = 0; i < words->len; i++)
      if (!noise || g_rand_double(noise) >= WORD_DROPOUT)
        pt_terms_add(terms, (int)r, g_array_index(words, int, i), WORD_WEIGHT);
  }
  return terms;
}

static void choose_gains(PtEventReading *reading, const float *scores, double doubt) {
  Choice choices[CHOICES];
  list_choices(choices, reading->text);
  int count = 0;
  double best = -INFINITY, total = 0, idle = 0;
  for (int i = 0; i < CHOICES; i++)
    if (!isnan(choices[i].gain)) {
      choices[count++] = (Choice){choices[i].gain, scores[i]};
      best = MAX(best, scores[i]);
    }
  for (int i = 0; i < count; i++) {
    total += choices[i].weight = exp(choices[i].weight - best);
    idle += choices[i].gain == 1 ? choices[i].weight : 0;
  }
  for (int i = 0; SURE * total < 1 && i < count; i++)
    choices[i].weight = choices[i].weight < 1 ? 0 : total;
  qsort(choices, count, sizeof *choices, pt_compare_doubles);
  double below = choices[0].weight;
  for (int i = 0, choice = 0; i < PT_GAINS; i++) {
    while (choice + 1 < count && below < total * (i + 0.5) / PT_GAINS)
      below += choices[++choice].weight;
    reading->gains[i] = idle < doubt * total ? choices[choice].gain : 1;
  }
}

/* A head start for "no effect", so that an untrained reader moves nothing. */
static PtTensor *upload_prior(PtDevice *device, int rows) {
  g_autofree float *prior = g_new0(float, (gsize)rows *CHOICES);
  for (int i = 0; i < rows * CHOICES; i++)
    prior[i] = i % CHOICES < STATED_RISE && fixed_gains[i % CHOICES] == 1 ? 3 : 0;
  return pt_tensor_upload(device, prior, rows, CHOICES);
}

PtTensor *pt_read_events(const PtEventReader *reader, GArray *readings) {
  PtStore *store = reader->store;
  PtScope scope = pt_scope(store, "reader", "reader");
  g_autoptr(PtTensor) x = upload_vectors(store->device, reader->texts, readings, reader->noise);
  g_autoptr(PtTensor) table = pt_lookup_table(scope, "words", BUCKETS, WIDTH);
  g_autoptr(GArray) words = list_words(readings, reader->noise);
  pt_tensor_replace(&x, pt_dense(scope, "vector", x, WIDTH));
  pt_tensor_replace(&x, pt_mix(table, words, x->rows, x));
  g_autoptr(PtTensor) prior = upload_prior(store->device, x->rows);
  PtTensor *scores = pt_perceptron(scope, "choose", x, 4 * WIDTH, CHOICES, prior);
  g_autoptr(GBytes) bytes = pt_tensor_read(scores, NULL);
  for (guint r = 0; bytes && r < readings->len; r++)
    choose_gains(&g_array_index(readings, PtEventReading, r),
                 (const float *)g_bytes_get_data(bytes, NULL) + (gsize)r * CHOICES, reader->doubt);
  return scores;
}

/* The log-likelihood of a true gain under each choice, relative to the best. */
static void weigh_choices(float *fits, const char *text, double gain) {
  Choice choices[CHOICES];
  list_choices(choices, text);
  float best = -INFINITY;
  for (int i = 0; i < CHOICES; i++) {
    double distance = (sqrt(choices[i].gain) - sqrt(MIN(gain, 100))) / TOLERANCE;
    fits[i] = isnan(distance) ? -INFINITY : (float)(-distance * distance / 2);
    best = MAX(best, fits[i]);
  }
  for (int i = 0; i < CHOICES; i++)
    fits[i] = MAX(fits[i] - best, IMPOSSIBLE);
}

PtTensor *pt_event_reading_errors(const PtTensor *scores, const GArray *readings,
                                  const double *gains) {
  g_autofree float *fits = g_new0(float, (gsize)readings->len *CHOICES);
  for (guint r = 0; r < readings->len; r++)
    if (!isnan(gains[r]))
      weigh_choices(fits + (gsize)r * CHOICES, g_array_index(readings, PtEventReading, r).text,
                    gains[r]);
  g_autoptr(PtTensor) truth =
      pt_tensor_upload(pt_tensor_device(scores), fits, scores->rows, CHOICES);
  return pt_choice_error(scores, truth);
}

char *pt_event_reading_describe(const PtEventReading *reading) {
  double median = pt_event_reading_median(reading);
  if (median == 1)
    return g_strdup("no change");
  if (median == 0)
    return g_strdup(reading->gains[PT_GAINS - 1] == 0 ? "a stop" : "probably a stop");
  return g_strdup_printf(
      "a %s of %s%.0f%%", median < 1 ? "fall" : "rise",
      reading->gains[PT_GAINS / 4] == reading->gains[3 * PT_GAINS / 4] ? "" : "about ",
      100 * fabs(median - 1));
}
