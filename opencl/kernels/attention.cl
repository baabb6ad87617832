/* Softmax attention over listed tokens, for heads of HEAD channels.
 *
 * One work-item serves one head of one task: up to MAX_QUERIES queries and all their keys. It
 * takes the keys a block at a time, keeping each query's running maximum and sum, so the scores
 * of a whole sequence never exist at once. */

#define BLOCK (LANES * TILE_VECTORS)

/* out[r][v] = (add ? out[r][v] : 0) + sum over k of a[r][k] * b[k][v], for `width` vectors. */
INLINE void multiply_tile(floats *out, int out_stride, bool add, const float *a, int a_stride,
                          const floats *b, int b_stride, int depth, int width) {
  floats tile[TILE_ROWS][TILE_VECTORS];
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++)
    UP_TO (v, width, TILE_VECTORS) {
      tile[r][v] = add ? out[r * out_stride + v] : 0;
    }
  _Pragma("nounroll") for (int k = 0; k < depth; k++, a++, b += b_stride) {
    UNROLL
    for (int r = 0; r < TILE_ROWS; r++)
      UP_TO (v, width, TILE_VECTORS) {
        tile[r][v] += a[r * a_stride] * b[v];
      }
  }
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++)
    UP_TO (v, width, TILE_VECTORS) {
      out[r * out_stride + v] = tile[r][v];
    }
}

/* The next work-item is usually the next head, which lies just after this one in each row. */
INLINE void fetch_next_head(global const float *head) {
  UNROLL
  for (int i = 0; i < HEAD; i += 16)
    FETCH(head + HEAD + i);
}

typedef struct {
  floats query[MAX_QUERIES * HEAD_VECTORS], output[MAX_QUERIES * HEAD_VECTORS];
  floats total[MAX_QUERIES];
  float peak[MAX_QUERIES];
} Queries;

/* Turns the scores of one tile into weights, and rescales what earlier blocks have added up. */
INLINE void soften(floats *scores, Queries *q, int first, int width, floats beyond, float scale) {
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++) {
    floats s[TILE_VECTORS], peaks = q->peak[first + r];
    UP_TO (v, width, TILE_VECTORS) {
      s[v] = scores[r * TILE_VECTORS + v] * scale + (v == width - 1 ? beyond : 0);
      peaks = LARGER(peaks, s[v]);
    }
    float peak = largest_lane(peaks);
    floats fade = exp_negative((floats)(q->peak[first + r] - peak));
    floats total = q->total[first + r] * fade;
    UP_TO (v, width, TILE_VECTORS) {
      total += scores[r * TILE_VECTORS + v] = exp_negative(s[v] - peak);
    }
    UNROLL
    for (int v = 0; v < HEAD_VECTORS; v++)
      q->output[(first + r) * HEAD_VECTORS + v] *= fade;
    q->peak[first + r] = peak;
    q->total[first + r] = total;
  }
}

/* tasks: (first query, queries, first key, keys), as ranges of `members`.
 * members: (row, position) of a token, the position being a row of `turns`.
 * A row of `queries` starts with its heads; a row of `memory` ends with its keys, then values.
 * `log_totals` [rows, heads] is NULL, or gets what the gradient needs of each softmax. */
kernel void attend(global float *y, global float *log_totals, global const float *queries,
                   int query_stride, global const float *memory, int memory_stride,
                   global const int4 *tasks, global const int2 *members, global const float *turns,
                   float scale) {
  size_t inner = get_global_size(0) * HEAD, head = get_global_id(0) * HEAD;
  int4 task = tasks[get_global_id(1)];
  int n_queries = task.y, n_keys = task.w;
  queries += head;
  memory += memory_stride - 2 * inner + head;

  Queries q;
  for (int i = 0; i < PIECES(n_queries, TILE_ROWS) * TILE_ROWS; i++) {
    int2 token = members[task.x + min(i, n_queries - 1)];
    fetch_next_head(queries + (size_t)token.x * query_stride);
    load_head((Head *)q.query + i, queries + (size_t)token.x * query_stride,
              turns ? turns + token.y * HEAD : 0);
    UNROLL
    for (int v = 0; v < HEAD_VECTORS; v++)
      q.output[i * HEAD_VECTORS + v] = 0;
    q.total[i] = 0;
    q.peak[i] = -FLT_MAX;
  }

  for (int start = 0; start < n_keys; start += BLOCK) {
    int count = min(n_keys - start, BLOCK), width = PIECES(count, LANES);
    floats channels[PADDED * TILE_VECTORS], values[BLOCK * HEAD_VECTORS];
    for (int v = 0; v < width; v++) {
      Head keys[LANES];
      for (int i = 0; i < LANES; i++) {
        int key = min(v * LANES + i, count - 1);
        int2 token = members[task.z + start + key];
        global const float *row = memory + (size_t)token.x * memory_stride;
        fetch_next_head(row);
        fetch_next_head(row + inner);
        load_head(&keys[i], row, turns ? turns + token.y * HEAD : 0);
        load_head((Head *)values + key, row + inner, 0);
      }
      transpose_heads(channels + v, TILE_VECTORS, keys);
    }
    const float lane[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    floats beyond =
        JOIN(vload, LANES)(0, lane) < (float)(count - (width - 1) * LANES) ? (floats)0 : -INFINITY;

    for (int first = 0; first < n_queries; first += TILE_ROWS) {
      floats scores[TILE_ROWS * TILE_VECTORS];
      UNROLL
      for (int w = 1; w <= TILE_VECTORS; w++)
        if (w == width) {
          multiply_tile(scores, TILE_VECTORS, false, (const float *)q.query + first * PADDED,
                        PADDED, channels, TILE_VECTORS, HEAD, w);
          soften(scores, &q, first, w, beyond, scale);
        }
      UNROLL
      for (int v = 0; v < HEAD_VECTORS; v += TILE_VECTORS)
        multiply_tile(q.output + first * HEAD_VECTORS + v, HEAD_VECTORS, true,
                      (const float *)scores, BLOCK, values + v, HEAD_VECTORS, count,
                      HEAD_VECTORS - v < TILE_VECTORS ? HEAD_VECTORS - v : TILE_VECTORS);
    }
  }

  for (int i = 0; i < n_queries; i++) {
    global float *to = y + members[task.x + i].x * inner + head;
    float share = 1 / sum_lanes(q.total[i]);
    if (log_totals)
      log_totals[members[task.x + i].x * get_global_size(0) + get_global_id(0)] =
          q.peak[i] - log(share);
    UNROLL
    for (int v = 0; v < HEAD / LANES; v++)
      store(q.output[i * HEAD_VECTORS + v] * share, v, to);
    for (int c = HEAD / LANES * LANES; c < HEAD; c++)
      to[c] = ((const float *)q.output)[i * PADDED + c] * share;
  }
}
