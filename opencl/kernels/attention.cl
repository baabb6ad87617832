/* Softmax attention over listed tokens, for heads of HEAD channels.
 *
 * One work-item serves one head of one task: up to MAX_QUERIES queries and all their keys. It
 * takes the keys a block at a time, keeping each query's running maximum and sum, so the scores
 * of a whole sequence never exist at once. */

#define BLOCK (LANES * TILE_VECTORS)
#define HEAD_VECTORS PIECES(HEAD, LANES)
#define PADDED (HEAD_VECTORS * LANES)

typedef union {
  floats vectors[HEAD_VECTORS];
  float values[PADDED];
} Head;

typedef union {
  floats vectors[TILE_VECTORS];
  float values[BLOCK];
} Scores;

/* `turn` is NULL, or the HEAD / 2 cosines and then sines that rotate channel i with i + HEAD / 2.
 */
INLINE void load_head(Head *to, global const float *from, global const float *turn) {
#if HEAD % (2 * LANES) == 0
  UNROLL
  for (int v = 0; v < HEAD_VECTORS / 2; v++) {
    floats u = load(v, from), w = load(v, from + HEAD / 2);
    floats c = turn ? load(v, turn) : 1, s = turn ? load(v, turn + HEAD / 2) : 0;
    to->vectors[v] = turn ? u * c - w * s : u;
    to->vectors[v + HEAD_VECTORS / 2] = turn ? w * c + u * s : w;
  }
#else
  for (int i = 0; i < PADDED; i++)
    to->values[i] = i < HEAD ? from[i] : 0;
  for (int i = 0; turn && i < HEAD / 2; i++) {
    float u = from[i], w = from[i + HEAD / 2], c = turn[i], s = turn[i + HEAD / 2];
    to->values[i] = u * c - w * s;
    to->values[i + HEAD / 2] = w * c + u * s;
  }
#endif
}

/* Turns LANES keys into one vector of each channel's row. */
INLINE void transpose_keys(Scores *channels, int vector, const Head *keys) {
  for (int v = 0; v < HEAD_VECTORS; v++) {
    floats square[LANES], next[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
      square[i] = keys[i].vectors[v];
    UNROLL
    for (int stage = 1; stage < LANES; stage *= 2) {
      UNROLL
      for (int i = 0; i < LANES / 2; i++) {
        next[i] = (floats)(square[2 * i].even, square[2 * i + 1].even);
        next[i + LANES / 2] = (floats)(square[2 * i].odd, square[2 * i + 1].odd);
      }
      UNROLL
      for (int i = 0; i < LANES; i++)
        square[i] = next[i];
    }
    UNROLL
    for (int i = 0; i < LANES; i++)
      channels[v * LANES + i].vectors[vector] = square[i];
  }
}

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

/* e^x for x <= 0, within 3e-7 of it; 0 far below. Drivers' own exp() is several times slower. */
INLINE floats exp_negative(floats x) {
  x = LARGER((floats)-88.f, x);
  floats rounded = x * M_LOG2E_F + ROUNDER, n = rounded - ROUNDER;
  floats r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
  floats p = ((r * (1.f / 720) + 1.f / 120) * r + 1.f / 24) * r + 1.f / 6;
  p = ((p * r + 0.5f) * r + 1) * r + 1;
  return p * as_floats((as_words(rounded) + 127) << 23);
}

typedef struct {
  Head query[MAX_QUERIES], output[MAX_QUERIES];
  floats total[MAX_QUERIES];
  float peak[MAX_QUERIES];
} Queries;

/* Turns the scores of one tile into weights, and rescales what earlier blocks have added up. */
INLINE void soften(Scores *scores, Queries *q, int first, int width, floats beyond, float scale) {
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++) {
    floats s[TILE_VECTORS], peaks = q->peak[first + r];
    UP_TO (v, width, TILE_VECTORS) {
      s[v] = scores[r].vectors[v] * scale + (v == width - 1 ? beyond : 0);
      peaks = LARGER(peaks, s[v]);
    }
    float peak = largest_lane(peaks);
    floats fade = exp_negative((floats)(q->peak[first + r] - peak));
    floats total = q->total[first + r] * fade;
    UP_TO (v, width, TILE_VECTORS) {
      total += scores[r].vectors[v] = exp_negative(s[v] - peak);
    }
    UNROLL
    for (int v = 0; v < HEAD_VECTORS; v++)
      q->output[first + r].vectors[v] *= fade;
    q->peak[first + r] = peak;
    q->total[first + r] = total;
  }
}

/* tasks: (first query, queries, first key, keys), as ranges of `members`.
 * members: (row, position) of a token, the position being a row of `turns`.
 * A row of `queries` starts with its heads; a row of `memory` ends with its keys, then values. */
kernel void attend(global float *y, global const float *queries, int query_stride,
                   global const float *memory, int memory_stride, global const int4 *tasks,
                   global const int2 *members, global const float *turns, float scale) {
  size_t inner = get_global_size(0) * HEAD, head = get_global_id(0) * HEAD;
  int4 task = tasks[get_global_id(1)];
  int n_queries = task.y, n_keys = task.w;
  queries += head;
  memory += memory_stride - 2 * inner + head;

  Queries q;
  for (int i = 0; i < PIECES(n_queries, TILE_ROWS) * TILE_ROWS; i++) {
    int2 token = members[task.x + min(i, n_queries - 1)];
    load_head(&q.query[i], queries + (size_t)token.x * query_stride,
              turns ? turns + token.y * HEAD : 0);
    UNROLL
    for (int v = 0; v < HEAD_VECTORS; v++)
      q.output[i].vectors[v] = 0;
    q.total[i] = 0;
    q.peak[i] = -FLT_MAX;
  }

  for (int start = 0; start < n_keys; start += BLOCK) {
    int count = min(n_keys - start, BLOCK), width = PIECES(count, LANES);
    Scores channels[PADDED];
    Head values[BLOCK];
    for (int v = 0; v < width; v++) {
      Head keys[LANES];
      for (int i = 0; i < LANES; i++) {
        int key = min(v * LANES + i, count - 1);
        int2 token = members[task.z + start + key];
        global const float *row = memory + (size_t)token.x * memory_stride;
        load_head(&keys[i], row, turns ? turns + token.y * HEAD : 0);
        load_head(&values[key], row + inner, 0);
      }
      transpose_keys(channels, v, keys);
    }
    const float lane[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    floats beyond =
        JOIN(vload, LANES)(0, lane) < (float)(count - (width - 1) * LANES) ? (floats)0 : -INFINITY;

    for (int first = 0; first < n_queries; first += TILE_ROWS) {
      Scores scores[TILE_ROWS];
      UNROLL
      for (int w = 1; w <= TILE_VECTORS; w++)
        if (w == width) {
          multiply_tile((floats *)scores, TILE_VECTORS, false, (const float *)(q.query + first),
                        PADDED, (const floats *)channels, TILE_VECTORS, HEAD, w);
          soften(scores, &q, first, w, beyond, scale);
        }
      UNROLL
      for (int v = 0; v < HEAD_VECTORS; v += TILE_VECTORS)
        multiply_tile((floats *)(q.output + first) + v, HEAD_VECTORS, true, (const float *)scores,
                      BLOCK, (const floats *)values + v, HEAD_VECTORS, count,
                      HEAD_VECTORS - v < TILE_VECTORS ? HEAD_VECTORS - v : TILE_VECTORS);
    }
  }

  for (int i = 0; i < n_queries; i++) {
    global float *to = y + members[task.x + i].x * inner + head;
    float share = 1 / sum_lanes(q.total[i]);
    UNROLL
    for (int v = 0; v < HEAD / LANES; v++)
      store(q.output[i].vectors[v] * share, v, to);
    for (int c = HEAD / LANES * LANES; c < HEAD; c++)
      to[c] = q.output[i].values[c] * share;
  }
}
