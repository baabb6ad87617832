/* y = relu(x W^T + bias) + residual, at the precision PER_WORD selects (precision.cl). */

typedef struct {
  global float *y;
  global const float *bias, *residual;
  int relu, outputs;
} Epilogue;

/* Rows of y lie too far apart for the processor to foresee, so each is fetched before its turn. */
INLINE void fetch_row(Epilogue e, size_t row, int column, int width) {
  UP_TO (i, width / 16, 4) {
    FETCH(e.y + row * e.outputs + column + i * 16);
    if (e.residual)
      FETCH(e.residual + row * e.outputs + column + i * 16);
  }
}

/* Scales and stores `width` sums of one row, from `column` on. */
INLINE void finish(Epilogue e, size_t row, int column, int width, const sums *totals,
                   float row_scale, global const float *scales) {
  UP_TO (i, width / 16, 4) {
    int count = e.outputs - column - i * 16;
    size_t at = row * e.outputs + column + i * 16;
#if LANES == 16
    float16 y = convert_float16(totals[i]);
#else
    float16 y = (float16)(convert_float8(totals[2 * i]), convert_float8(totals[2 * i + 1]));
#endif
    if (INT8)
      y *= row_scale * load16(i, scales);
    if (e.bias)
      y += load_some(e.bias + column + i * 16, count);
    if (e.relu)
      y = LARGER((float16)0, y);
    if (e.residual)
      y += load_some(e.residual + at, count);
    store_some(y, e.y + at, count);
  }
}

/* One work-item a row: the optional RMS norm, then the narrowing. */
kernel void narrow(global uint *out, global const float *x, global const float *gain, float epsilon,
                   int width, int stride) {
  global const float *row = x + get_global_id(0) * width;
  float factor = 1;
  if (gain) {
    float16 squares = 0;
    for (int at = 0; at < PIECES(width, CHUNK); at++) {
      float16 values = load_chunk(row, 0, at, width);
      squares += values * values;
    }
    factor = 1 / sqrt(sum16(squares) / width + epsilon);
  }
  narrow_row(out + get_global_id(0) * stride, row, gain, factor, width, true, 127, 128);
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

/* One work-item a panel and a block of rows. Threads take neighbouring panels in turn. */
kernel void multiply(global float *y, global const uint *x, global const uint *packed,
                     global const float *bias, int relu, global const float *residual, int rows,
                     int outputs, int depth, int stride, int block) {
  Epilogue epilogue = {y, bias, residual, relu, outputs};
  size_t panel_words = (size_t)PANEL * (depth + 2);
  global const uint *panel = packed + get_global_id(0) * panel_words;
  int row = get_global_id(1) * block, end = min(row + block, rows);
  int tiles = PIECES(end - row, TALLEST), ahead_step = min(PIECES(PANEL * 4, tiles), 64);
  global const char *ahead = (global const char *)(panel + panel_words);

  for (; tiles > 0; tiles--, ahead += (size_t)ahead_step * depth) {
    sums totals[TILE_ROWS][TILE_VECTORS];
    global const uint *first = x + (size_t)row * stride;
    int height = PIECES(end - row, tiles);
    for (int r = 0; r < height; r++)
      fetch_row(epilogue, row + r, get_global_id(0) * PANEL, PANEL);
    UNROLL
    for (int h = 1; h <= TALLEST; h++)
      if (h == height)
        multiply_tile(totals, h, first, stride, (global const words *)panel, depth, ahead,
                      ahead_step);
    for (int r = 0; r < height; r++, row++)
      finish(epilogue, row, get_global_id(0) * PANEL, PANEL, totals[r],
             INT8 ? as_float(first[r * stride + depth]) : 1,
             (global const float *)panel + (size_t)depth * PANEL);
  }
}

/* A row's list is a header chunk, then the narrowed positive values, then their positions. Both
 * are padded with zeros to whole chunks. */
#define LIST_LENGTH 0
#define LIST_SCALE 1
#define LIST_VALUES CHUNK
#define LIST_POSITIONS(stride) (CHUNK + ((stride)-CHUNK) / 2)

#if X86 && LANES == 16

/* Appends the values of a row that are not zero, and their positions; returns how many. */
INLINE int collect(global float *values, global uint *positions, global const float *row,
                   int width) {
  uint16 places = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  int length = 0;
  for (int first = 0; first < width; first += 16, places += 16) {
    float16 chunk = load_some(row + first, width - first);
    uint16 kept = places;
    ushort mask;
    __asm__("vcmpneqps %3, %0, %2; vcompressps %0, %0 %{%2%}; vpcompressd %1, %1 %{%2%}"
            : "+v"(chunk), "+v"(kept), "=Yk"(mask)
            : "v"((float16)0));
    store16(chunk, 0, values + length);
    STORE(uint, 16, kept, 0, positions + length);
    length += popcount((uint)mask);
  }
  return length;
}

#else

/* A bit for each value that is not zero. */
INLINE uint nonzero_bits(float16 values) {
#if X86
  uint low, high;
  __asm__("vmovmskps %1, %0" : "=r"(low) : "x"(values.lo != 0));
  __asm__("vmovmskps %1, %0" : "=r"(high) : "x"(values.hi != 0));
  return low | high << 8;
#else
  const float16 bit =
      (float16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768);
  return sum16(values != 0 ? bit : 0);
#endif
}

INLINE int collect(global float *values, global uint *positions, global const float *row,
                   int width) {
  int length = 0;
  for (int first = 0; first < width; first += 64) {
    ulong bits = 0;
    UNROLL
    for (int i = 0; i < 64; i += 16)
      bits |= (ulong)nonzero_bits(load_some(row + first + i, width - first - i)) << i;
    for (; bits; bits &= bits - 1, length++) {
      int position = first + popcount(~bits & (bits - 1));
      positions[length] = position;
      values[length] = row[position];
    }
  }
  return length;
}

#endif

/* One work-item a row of x, which has no negative values. */
kernel void list_positives(global uint *lists, global const float *x, int width, int stride) {
  global uint *list = lists + get_global_id(0) * stride, *positions = list + LIST_POSITIONS(stride);
  global float *values = (global float *)list + LIST_VALUES;
  int length = collect(values, positions, x + get_global_id(0) * width, width);
  store16((float16)0, 0, values + length);
  STORE(uint, 16, (uint16)0, 0, positions + length);

  int chunks = PIECES(length, CHUNK);
  float16 peaks = 1e-30f;
  for (int at = 0; INT8 && at < chunks; at++)
    peaks = LARGER(peaks, load16(at, values));
  float peak = largest16(peaks);
  for (int at = 0; PER_WORD > 1 && at < chunks; at++)
    store_chunk(list + LIST_VALUES, at, width, load16(at, values), 255 / peak, 0);
  list[LIST_LENGTH] = PIECES(length, PER_WORD);
  list[LIST_SCALE] = as_uint(peak / 255);
}

/* Swaps the upper `bits` of every pair in `a` with the lower `bits` of the same pair in `b`. */
INLINE void exchange(words *a, words *b, int bits, uint lower) {
  words upper = *a >> bits;
  *a = (*a & lower) | (*b << bits & ~lower);
  *b = (upper & lower) | (*b & ~lower);
}

/* From PER_WORD inputs, each with several outputs to a word, to the dense form: the reverse. */
INLINE void interleave(words w[PER_WORD]) {
#if PER_WORD == 2
  exchange(&w[0], &w[1], 16, 0x0000ffff);
#elif PER_WORD == 4
  exchange(&w[0], &w[2], 16, 0x0000ffff);
  exchange(&w[1], &w[3], 16, 0x0000ffff);
  exchange(&w[0], &w[1], 8, 0x00ff00ff);
  exchange(&w[2], &w[3], 8, 0x00ff00ff);
#endif
}

#define FETCHING_ROWS 48
#define INPUT_VECTORS (SPARSE_PANEL / LANES / PER_WORD)

/* One work-item a panel and a block of rows: adds up the weights of the listed inputs only. */
kernel void multiply_sparse(global float *y, global const uint *lists, global const uint *packed,
                            global const float *bias, int relu, global const float *residual,
                            int rows, int outputs, int depth, int stride, int block) {
  Epilogue epilogue = {y, bias, residual, relu, outputs};
  global const uint *panel = packed + get_global_id(0) * SPARSE_PANEL * (depth + 2);
  int first = get_global_id(1) * block, end = min(first + block, rows);

  global const uint *next_panel = panel + SPARSE_PANEL * (depth + 2);

  for (int row = first; row < end; row++) {
    global const uint *list = lists + (size_t)row * stride;
    global const uint *positions = list + LIST_POSITIONS(stride);
    sums totals[SPARSE_PANEL / LANES] = {0};
    fetch_row(epilogue, row + 1, get_global_id(0) * SPARSE_PANEL, SPARSE_PANEL);
    UNROLL
    for (int line = 0; line < 4; line++) {
      FETCH(list + stride + line * 16);
      FETCH(positions + stride + line * 16);
    }
    for (int k = 0; k < list[LIST_LENGTH]; k++, positions += PER_WORD) {
      /* The next panel will need the same inputs. A few rows name most of those that are used. */
      if (row < first + FETCHING_ROWS) {
        UNROLL
        for (int line = 0; line < 4; line++)
          FETCH(next_panel + positions[line % PER_WORD] * (SPARSE_PANEL / PER_WORD) +
                line / PER_WORD * 16);
      }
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
              dot_add(totals[v * PER_WORD + i], (words)list[LIST_VALUES + k], w[i]);
      }
    }
    finish(epilogue, row, get_global_id(0) * SPARSE_PANEL, SPARSE_PANEL, totals,
           as_float(list[LIST_SCALE]), (global const float *)panel + (size_t)depth * SPARSE_PANEL);
  }
}
