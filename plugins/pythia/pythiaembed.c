/* pythiaembed: each target's history as one vector, in CSV. It is the mean of the encoder's states
 * over the history, each first scaled to unit variance.
 *
 *   ... ! pythiapatch ! pythiaencode ! pythiaembed ! fdsink */
#include "core/pythia/queries.h"
#include "core/series/writer.h"
#include "core/tensor/mix.h"
#include "core/tensor/norm.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  gboolean wrote_header;
} PtEmbed;

static const char *media_type(G_GNUC_UNUSED gpointer self) {
  return "text/csv";
}

static void reset(gpointer self) {
  ((PtEmbed *)self)->wrote_header = FALSE;
}

static PtTensor *pool(const PtQueries *queries, const PtTensor *states) {
  g_autoptr(GArray) terms = pt_terms_new();
  for (int s = 0; s < (int)queries->subjects->len; s++) {
    const PtTokenRow *row = pt_queries_subject(queries, s)->tokens;
    for (int i = row->n_prefix; i <= row->n_context; i++)
      pt_terms_add(terms, s, row->first + i, 1.F / (float)(row->n_context + 1 - row->n_prefix));
  }
  g_autoptr(PtTensor) normed = pt_layer_norm(states, NULL, NULL, 1e-10F);
  return pt_mix(normed, terms, (int)queries->subjects->len, NULL);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtEmbed *self = stage;
  g_autoptr(PtQueries) queries =
      pt_queries_new(pt_batch_get(batch, "windows"), pt_batch_get(batch, "tokens"));
  g_autoptr(PtTensor) vectors = pool(queries, pt_batch_get(batch, "states"));
  g_autoptr(GBytes) bytes = pt_tensor_read(vectors, error);
  if (!bytes)
    return FALSE;
  const float *next = g_bytes_get_data(bytes, NULL);
  GString *text = g_string_new(self->wrote_header ? "" : "id,target,origin");
  for (int i = 0; i < vectors->columns && !self->wrote_header; i++)
    g_string_append_printf(text, ",e%d%s", i, i + 1 == vectors->columns ? "\n" : "");
  self->wrote_header = TRUE;
  for (int s = 0; s < vectors->rows; s++) {
    const PtSubject *subject = pt_queries_subject(queries, s);
    pt_write_csv_field(text, subject->window->id);
    pt_write_csv_field(g_string_append_c(text, ','), subject->window->names[subject->row]);
    pt_time_append(g_string_append_c(text, ','), pt_window_time(subject->window, 0));
    for (int i = 0; i < vectors->columns; i++)
      pt_write_number(g_string_append_c(text, ','), *next++, 1);
    g_string_append_c(text, '\n');
  }
  g_autoptr(GBytes) lines = g_string_free_to_bytes(text);
  return pt_stage_push(self, gst_buffer_new_wrapped_bytes(lines));
}

static const PtStageInfo info = {
    .title = "Series embeddings",
    .description = "Writes the encoder's mean state for each target, as CSV",
    .flow = PT_FLOW_FORMAT,
    .reads = {{"states", "pythiaencode"}},
    .reset = reset,
    .process = process,
    .media_type = media_type,
};

PT_DEFINE_STAGE(PtEmbed, pt_embed, info)
