/* y = activation(x W^T + bias) + residual, at the precision PER_WORD selects (precision.cl).
 *
 * A work-item takes a share of the panels, along dimension 0, and of the rows, along dimension 1.
 * It first narrows its rows into its own part of `scratch`, so that a product is one launch. */

typedef struct {
  int first, end;
} Share;

INLINE Share share(int count, int dimension) {
  long item = get_global_id(dimension), items = get_global_size(dimension);
  return (Share){count * item / items, count * (item + 1) / items};
}

INLINE global const uint *fetch_lines(global const uint *from, int lines) {
  _Pragma("nounroll") for (int i = 0; i < lines; i++, from += 16) FETCH(from);
  return from;
}

typedef struct {
  global float *y;
  global const float *bias, *residual;
  int activation, outputs;
} Epilogue;

/* Rows of y lie too far apart for the processor to foresee, so each is fetched before its turn. */
INLINE void fetch_row(Epilogue e, size_t row, int column, int width) {
  UP_TO (i, width / 16, 16) {
    FETCH(e.y + row * e.outputs + column + i * 16);
    if (e.residual)
      FETCH(e.residual + row * e.outputs + column + i * 16);
  }
}

/* Chunk `i` of the sums that start at `column`, scaled, biased and rectified. */
INLINE float16 conclude(Epilogue e, int column, const sums *totals, int i, float row_scale,
                        global const float *scales) {
#if LANES == 16
  float16 y = convert_float16(totals[i]);
#else
  float16 y = (float16)(convert_float8(totals[2 * i]), convert_float8(totals[2 * i + 1]));
#endif
  if (INT8)
    y *= row_scale * load16(i, scales);
  if (e.bias)
    y += load_some(e.bias + column + i * 16, e.outputs - column - i * 16);
  return e.activation == RELU ? LARGER((float16)0, y) : y;
}

INLINE void store_sums(Epilogue e, size_t row, int column, int width, const sums *totals,
                       float row_scale, global const float *scales) {
  for (int i = 0; i < width / 16; i++) {
    int count = e.outputs - column - i * 16;
    size_t at = row * e.outputs + column + i * 16;
    float16 y = conclude(e, column, totals, i, row_scale, scales);
#if TEAM == 1
    float16 slope;
    if (e.activation > RELU)
      y *= gate_of(e.activation, y, &slope);
#endif
    store_some(e.residual ? y + load_some(e.residual + at, count) : y, e.y + at, count);
  }
}

/* Appends each of `chunk` whose `test` is not zero to `values`, and its position, counted from
 * `first`, to `positions` if there are any. Returns how many; it may write a whole chunk. */
INLINE int collect(global float *values, global uint *positions, float16 chunk, float16 test,
                   int first) {
#if X86 && LANES == 16
  uint16 places = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + first;
  ushort mask;
  __asm__("vcmpneqps %3, %2, %1; vcompressps %0, %0 %{%1%}"
          : "+v"(chunk), "=Yk"(mask)
          : "v"(test), "v"((float16)0));
  store16(chunk, 0, values);
  if (positions) {
    __asm__("vpcompressd %0, %0 %{%1%}" : "+v"(places) : "Yk"(mask));
    STORE(uint, 16, places, 0, positions);
  }
  return popcount((uint)mask);
#else
  union {
    float16 whole;
    float each[16];
  } all = {chunk};
  int length = 0;
  for (uint bits = nonzero_bits(test); bits; bits &= bits - 1, length++) {
    int lane = popcount(~bits & (bits - 1));
    values[length] = all.each[lane];
    if (positions)
      positions[length] = first + lane;
  }
  return length;
#endif
}

/* A list holds the values of a row that are not zero. It is a header chunk, then `room` values,
 * then `room` positions. */
#define LIST_LENGTH 0
#define LIST_SCALE 1
#define LIST_WORDS(room) (CHUNK + 2 * (size_t)(room))
#define LIST_VALUES(list) ((global float *)(list) + CHUNK)
#define LIST_POSITIONS(list, room) ((list) + CHUNK + (room))

INLINE void list_sums(global uint *list, int room, Epilogue e, int column, const sums *totals,
                      float row_scale, global const float *scales) {
  int length = list[LIST_LENGTH];
  UNROLL
  for (int i = 0; i < PANEL / 16; i++) {
    float16 y = conclude(e, column, totals, i, row_scale, scales);
    length += collect(LIST_VALUES(list) + length, LIST_POSITIONS(list, room) + length, y,
                      keep_some(y, e.outputs - column - i * 16), column + i * 16);
  }
  list[LIST_LENGTH] = length;
}

/* The optional RMS norm, then the narrowing. With fewer `inputs` than `width`, the channels that
 * have no gain are left out, by way of `spare`. */
INLINE void prepare(global uint *out, global const float *row, global const float *gain,
                    float epsilon, int width, int inputs, global float *spare) {
  float16 squares = 0;
  for (int at = 0, length = 0; gain && at < PIECES(width, CHUNK); at++) {
    float16 values = load_chunk(row, 0, at, width), gains = load_chunk(gain, 0, at, width);
    squares += values * values;
    if (inputs < width)
      length += collect(spare + length, 0, values * gains, gains, 0);
  }
  narrow_row(out, inputs < width ? spare : row, inputs < width ? 0 : gain,
             gain ? 1 / sqrt(sum16(squares) / width + epsilon) : 1, inputs, true, 127, 128);
}

/* Without VNNI, an int8 product needs two more of AVX2's registers. */
#define TALLEST (INT8 && X86 && !VNNI && LANES == 8 ? TILE_ROWS - 1 : TILE_ROWS)

/* `height` rows times one panel. It is a constant at each call, so the sums stay in registers.
 * Meanwhile `ahead` moves through the next panel, fetching it from memory. */
INLINE void multiply_tile(sums totals[TILE_ROWS][TILE_VECTORS], int height, global const uint *x,
                          size_t stride, global const words *panel, int depth,
                          global const char *ahead, int ahead_step) {
  sums tile[TILE_ROWS][TILE_VECTORS];
  UP_TO (r, height, TILE_ROWS) {
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
      tile[r][v] = INT8 ? as_sums(panel[(depth + 1) * TILE_VECTORS + v]) : 0;
  }
  for (int k = 0; k < depth; k++, x++, panel += TILE_VECTORS, ahead += ahead_step) {
    FETCH(ahead);
    if (PANEL > 16)
      FETCH(ahead + ahead_step / 2);
    UP_TO (r, height, TILE_ROWS) {
      UNROLL
      for (int v = 0; v < TILE_VECTORS; v++)
        tile[r][v] = dot_add(tile[r][v], (words)x[r * stride], panel[v]);
    }
  }
  UP_TO (r, height, TILE_ROWS) {
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
      totals[r][v] = tile[r][v];
  }
}

/* `scratch` is NULL if x can be read as it is. With `room`, y gets a list for each row and share of
 * the panels instead of the sums themselves. */
kernel void multiply(global float *y, global uint *scratch, global const float *x,
                     global const float *gain, float epsilon, global const uint *packed,
                     global const float *bias, int activation, global const float *residual,
                     int n_rows, int width, int inputs, int outputs, int depth, int stride,
                     int room) {
  Epilogue epilogue = {y, bias, residual, activation, outputs};
  Share panels = share(PIECES(outputs, PANEL), 0), rows = share(n_rows, 1);
  int count = rows.end - rows.first, n_tiles = PIECES(count, TALLEST);
  size_t panel_words = (size_t)PANEL * (depth + 2),
         list_stride = get_global_size(0) * LIST_WORDS(room);
  global uint *lists = (global uint *)y + get_global_id(0) * LIST_WORDS(room);
  global const uint *panel = packed + panels.first * panel_words;

  x += (size_t)rows.first * width;
  if (scratch)
    scratch +=
        (get_global_id(1) * get_global_size(0) + get_global_id(0)) *
        ((size_t)PIECES(n_rows, get_global_size(1)) * stride + (PIECES(width, CHUNK) + 1) * CHUNK);
  global uint *narrowed = scratch ? scratch + (PIECES(width, CHUNK) + 1) * CHUNK : (global uint *)x;
  for (size_t r = 0; r < count; r++) {
    if (r * 512 < panel_words)
      fetch_lines(panel + r * 512, 32);
    if (scratch)
      prepare(narrowed + r * stride, x + r * width, gain, epsilon, width, inputs,
              (global float *)scratch);
    if (room)
      lists[(rows.first + r) * list_stride + LIST_LENGTH] = 0;
  }

  int ahead_step = min(PIECES(PANEL * 4, n_tiles), PANEL > 16 ? 128 : 64);
  for (int column = panels.first * PANEL; column < panels.end * PANEL; column += PANEL) {
    global const float *scales = (global const float *)panel + (size_t)depth * PANEL;
    global const char *ahead = (global const char *)(panel + panel_words);
    for (int tiles = n_tiles, row = rows.first; tiles > 0;
         tiles--, ahead += (size_t)ahead_step * depth) {
      sums totals[TILE_ROWS][TILE_VECTORS];
      global const uint *first = narrowed + (size_t)(row - rows.first) * stride;
      int height = PIECES(rows.end - row, tiles);
      for (int r = 0; !room && r < height; r++)
        fetch_row(epilogue, row + r, column, PANEL);
      UNROLL
      for (int h = 1; h <= TALLEST; h++)
        if (h == height)
          multiply_tile(totals, h, first, stride, (global const words *)panel, depth, ahead,
                        ahead_step);
      for (int r = 0; r < height; r++, row++) {
        float row_scale = INT8 ? as_float(first[(size_t)r * stride + depth]) : 1;
        if (room)
          list_sums(lists + row * list_stride, room, epilogue, column, totals[r], row_scale,
                    scales);
        else
          store_sums(epilogue, row, column, PANEL, totals[r], row_scale, scales);
      }
    }
    panel += panel_words;
  }
}

/* Joins the `n_parts` lists of a row into one, narrowed, whose room is its length in whole chunks
 * and one more. Its length then counts words. Returns its end. */
#define JOINED_ROOM(length) ((PIECES(length, CHUNK) + 1) * CHUNK)

INLINE global uint *join(global uint *list, global const uint *parts, int n_parts, int room) {
  int length = 0;
  for (int p = 0; p < n_parts; p++)
    length += parts[p * LIST_WORDS(room) + LIST_LENGTH];
  global float *values = LIST_VALUES(list);
  global uint *positions = LIST_POSITIONS(list, JOINED_ROOM(length));
  float16 peaks = 1e-30f;
  for (int p = 0, done = 0; p < n_parts; p++, done += parts[LIST_LENGTH], parts += LIST_WORDS(room))
    for (int i = 0; i < parts[LIST_LENGTH]; i += CHUNK) {
      float16 chunk = keep_some(load16(0, LIST_VALUES(parts) + i), parts[LIST_LENGTH] - i);
      peaks = LARGER(peaks, chunk);
      store16(chunk, 0, values + done + i);
      store16(load16(0, LIST_POSITIONS(parts, room) + i), 0, positions + done + i);
    }
  store16((float16)0, 0, values + length);
  store16((float16)0, 0, positions + length);

  float peak = largest16(peaks);
  for (int at = 0; PER_WORD > 1 && at < PIECES(length, CHUNK); at++)
    store_chunk((global uint *)values, at, length, load16(at, values), 255 / peak, 0);
  list[LIST_LENGTH] = length;
  list[LIST_SCALE] = as_uint(peak / 255);
  return list + LIST_WORDS(JOINED_ROOM(length));
}

#define INPUT_VECTORS (SPARSE_PANEL / LANES / PER_WORD)

/* Adds up the weights of the listed inputs only. `lists` is what multiply() wrote with `room`. */
kernel void multiply_sparse(global float *y, global uint *scratch, global const uint *lists,
                            int n_parts, int room, global const uint *packed,
                            global const float *bias, global const float *residual, int n_rows,
                            int inputs, int outputs, int depth) {
  Epilogue epilogue = {y, bias, residual, NO_ACTIVATION, outputs};
  Share panels = share(PIECES(outputs, SPARSE_PANEL), 0), rows = share(n_rows, 1);
  scratch += (get_global_id(0) * n_rows + rows.first) * LIST_WORDS(JOINED_ROOM(inputs));
  size_t panel_words = (size_t)SPARSE_PANEL * (depth + 2);
  global const uint *panel = packed + panels.first * panel_words, *ahead = panel;
  int lines = PIECES(panel_words / 16, rows.end - rows.first), turns = 1;
  global uint *next = scratch;
  for (size_t row = rows.first; row < rows.end; row++) {
    ahead = fetch_lines(ahead, lines);
    global uint *list = next;
    next = join(next, lists + row * n_parts * LIST_WORDS(room), n_parts, room);
    turns += PIECES(list[LIST_LENGTH], PER_WORD);
  }
  lines = PIECES(panel_words / 16, turns);

  for (int p = panels.first; p < panels.end; p++, panel += panel_words) {
    global const uint *list = scratch, *last = panel + (p + 1 < panels.end ? 2 : 1) * panel_words;
    ahead = panel + panel_words;
    for (int row = rows.first; row < rows.end; row++) {
      int length = list[LIST_LENGTH];
      global const uint *positions = LIST_POSITIONS(list, JOINED_ROOM(length));
      sums totals[SPARSE_PANEL / LANES] = {0}, kept[SPARSE_PANEL / LANES];
      fetch_row(epilogue, row, p * SPARSE_PANEL, SPARSE_PANEL);
      for (int k = 0; k < PIECES(length, PER_WORD); k++, positions += PER_WORD) {
        if (ahead < last)
          ahead = fetch_lines(ahead, lines);
        UNROLL
        for (int v = 0; v < INPUT_VECTORS; v++) {
          words w[PER_WORD];
          UNROLL
          for (int i = 0; i < PER_WORD; i++)
            w[i] = ((global const words *)panel)[(size_t)positions[i] * INPUT_VECTORS + v];
          interleave(w);
          UNROLL
          for (int i = 0; i < PER_WORD; i++)
            totals[v * PER_WORD + i] =
                dot_add(totals[v * PER_WORD + i], (words)list[CHUNK + k], w[i]);
        }
      }
      UNROLL
      for (int v = 0; v < SPARSE_PANEL / LANES; v++)
        kept[v] = totals[v];
      store_sums(epilogue, row, p * SPARSE_PANEL, SPARSE_PANEL, kept, as_float(list[LIST_SCALE]),
                 (global const float *)panel + (size_t)depth * SPARSE_PANEL);
      list += LIST_WORDS(JOINED_ROOM(length));
    }
  }
}
