#include "core/pythia/statecache.h"

#include "core/tensor/rows.h"

#include <glib/gstdio.h>

struct PtStateCache {
  char *folder;
  guint64 size, limit;
};

PtStateCache *pt_state_cache_open(guint64 limit) {
  PtStateCache *cache = g_new(PtStateCache, 1);
  *cache = (PtStateCache){pt_cache_folder("states"), 0, limit};
  cache->size = pt_cache_trim(cache->folder, limit / 2);
  return cache;
}

void pt_state_cache_free(PtStateCache *cache) {
  g_free(cache->folder);
  g_free(cache);
}

PtTensor *pt_encode(const PtBackbone *backbone, const PtTokens *tokens) {
  g_autoptr(PtTensor) embedded = backbone->class->embed(backbone, tokens);
  return backbone->class->run(backbone, embedded, tokens, 0, pt_backbone_split(backbone));
}

/* One window's tokens, and its file. */
typedef struct {
  int first, count;
  char *path;
} Span;

/* The tokens of `n_rows` rows. */
static Span span_of(const PtTokens *tokens, guint row, int n_rows) {
  const PtTokenRow *last = pt_tokens_row(tokens, row + n_rows - 1);
  int first = pt_tokens_row(tokens, row)->first;
  return (Span){first, last->first + last->n_context + 1 + last->n_future - first, NULL};
}

/* Some of the windows of a batch, with the arithmetic that they would have in `all`. */
static PtTensor *encode_some(const PtBackbone *backbone, const GPtrArray *some,
                             const PtTokens *all) {
  PtTokenOptions options = {.always_grouped = all->all.group != NULL,
                            .complete = all->options.complete};
  g_autoptr(PtTokens) tokens = pt_tokens_new(backbone->device, &backbone->patching, some, options);
  return pt_encode(backbone, tokens);
}

PtTensor *pt_encode_again(const PtBackbone *backbone, const PtEncoded *before,
                          const GPtrArray *windows, const PtTokens *tokens) {
  if (tokens->options.cross_learning)
    return pt_encode(backbone, tokens);
  g_autoptr(GPtrArray) changed = g_ptr_array_new();
  g_autoptr(GArray) indices = pt_indices_new();
  int fresh = 0;
  for (guint w = 0, row = 0; w < windows->len; w++) {
    const PtWindow *window = windows->pdata[w];
    gboolean same = window == before->windows->pdata[w];
    Span span = span_of(same ? before->tokens : tokens, row, window->n_rows);
    for (int i = 0; i < span.count; i++)
      pt_indices_add(indices, same ? span.first + i : PT_OTHER_ROW(fresh++));
    if (!same)
      g_ptr_array_add(changed, windows->pdata[w]);
    row += window->n_rows;
  }
  g_autoptr(PtTensor) states = encode_some(backbone, changed, tokens);
  return pt_gather(before->states, states, indices);
}

static Span find_span(const PtStateCache *cache, const PtModel *model, const PtTokens *tokens,
                      guint row, int n_rows) {
  Span span = span_of(tokens, row, n_rows);
  int first = span.first, end = first + span.count;
  gsize width = tokens->patches->columns;
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(sum, (const guchar *)model->encoder_id, -1);
  g_checksum_update(sum, (const guchar *)(tokens->all.group ? "grouped" : "alone"), -1);
  g_checksum_update(sum, (const guchar *)&g_array_index(tokens->positions, int, first),
                    (end - first) * (gssize)sizeof(int));
  for (int r = 0; r < n_rows; r++)
    g_checksum_update(sum, (const guchar *)pt_tokens_row(tokens, row + r)->frame,
                      sizeof(float[PT_FRAME_FEATURES]));
  for (int token = first; token < end; token++) {
    int source = g_array_index(tokens->sources, int, token);
    if (source >= 0)
      g_checksum_update(sum, (const guchar *)&g_array_index(tokens->features, float, source *width),
                        (gssize)(width * sizeof(float)));
    else
      g_checksum_update(sum, (const guchar *)"REG", -1);
  }
  span.path = g_build_filename(cache->folder, g_checksum_get_string(sum), NULL);
  return span;
}

static gboolean read_span(const Span *span, char *states, gsize token_size) {
  g_autoptr(GBytes) contents = pt_map_file(span->path, NULL);
  if (!contents || g_bytes_get_size(contents) != span->count * token_size)
    return FALSE;
  memcpy(states + span->first * token_size, g_bytes_get_data(contents, NULL),
         span->count * token_size);
  g_utime(span->path, NULL);
  return TRUE;
}

/* Encodes the windows that were not found, and copies their states into place and to disk. */
static gboolean fill_in(PtStateCache *cache, const PtBackbone *backbone, const GPtrArray *missed,
                        const GArray *spans, const PtTokens *all, char *states, GError **error) {
  g_autoptr(PtTensor) encoded = encode_some(backbone, missed, all);
  g_autoptr(GBytes) bytes = pt_tensor_read(encoded, error);
  const char *next = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
  for (guint i = 0; next && i < spans->len; i++) {
    const Span *span = &g_array_index(spans, Span, i);
    gsize token_size = backbone->width * sizeof(float), size = span->count * token_size;
    memcpy(states + span->first * token_size, next, size);
    if (cache->size + size <= cache->limit &&
        g_file_set_contents(span->path, next, (gssize)size, NULL))
      cache->size += size;
    next += size;
  }
  return bytes != NULL;
}

static void span_clear(gpointer span) {
  g_free(((Span *)span)->path);
}

PtTensor *pt_encode_cached(PtStateCache *cache, const PtModel *model, const GPtrArray *windows,
                           const PtTokens *tokens) {
  const PtBackbone *backbone = model->backbone;
  if (!cache || !model->encoder_id || tokens->options.cross_learning)
    return pt_encode(backbone, tokens);
  int count = (int)tokens->sources->len;
  gsize token_size = backbone->width * sizeof(float);
  g_autofree char *states = g_malloc0_n(count, token_size);
  g_autoptr(GPtrArray) missed = g_ptr_array_new();
  g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
  g_array_set_clear_func(spans, span_clear);
  for (guint w = 0, row = 0; w < windows->len; w++) {
    const PtWindow *window = windows->pdata[w];
    Span span = find_span(cache, model, tokens, row, window->n_rows);
    row += window->n_rows;
    if (read_span(&span, states, token_size)) {
      span_clear(&span);
      continue;
    }
    g_ptr_array_add(missed, windows->pdata[w]);
    g_array_append_val(spans, span);
  }
  GError *error = NULL;
  if (missed->len > 0 && !fill_in(cache, backbone, missed, spans, tokens, states, &error))
    return pt_tensor_failed(backbone->device, count, backbone->width, error);
  return pt_tensor_upload(backbone->device, (const float *)states, count, backbone->width);
}
