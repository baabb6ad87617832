/* The dense product. A work-item first narrows the rows into its scratch. */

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
             gain ? 1 / sqrt(sum16(squares) / width + epsilon) : 1, inputs, true, ACTIVATIONS);
  for (int run = 0, runs = PIECES(inputs, 4 * RUN); IN_HALVES && run < runs; run++)
    out[runs * RUN + 1 + run] = start_of_halves(out + run * RUN);
}

#define EACH_SUM(r, v, height) \
  UP_TO (r, height, TILE_ROWS) \
    UP_TO (v, TILE_VECTORS, TILE_VECTORS)

/* The words of each turn of the innermost loop. AVX2's small tile would not hide the loop's own
 * cost. */
#define TURN (IN_HALVES ? RUN : X86 && LANES == 8 ? 4 : 1)

/* Adds the products of one word of each row, which lie at `rows` from x. */
INLINE void add_word(sums tile[TILE_ROWS][TILE_VECTORS], int height, global const uint *x,
                     const size_t rows[TILE_ROWS], global const words *panel) {
  words weights[TILE_VECTORS];
  UP_TO (v, TILE_VECTORS, TILE_VECTORS)
    weights[v] = panel[v];
  UP_TO (r, height, TILE_ROWS) {
    words word = x[rows[r]];
    UP_TO (v, TILE_VECTORS, TILE_VECTORS)
      tile[r][v] = IN_HALVES ? as_sums(add_to_halves(as_words(tile[r][v]), word, weights[v]))
                             : dot_add(tile[r][v], word, weights[v]);
  }
}

/* `height` rows times one panel. It is a constant at each call, so the sums stay in registers.
 * Meanwhile `ahead` moves through the next panel, fetching it from memory. */
INLINE void multiply_tile(sums totals[TILE_ROWS][TILE_VECTORS], int height, global const uint *x,
                          size_t stride, global const words *panel, int depth,
                          global const char *ahead, int ahead_step) {
  sums tile[TILE_ROWS][TILE_VECTORS];
  EACH_SUM (r, v, height)
    totals[r][v] = tile[r][v] = INT8 ? as_sums(panel[(depth + 1) * TILE_VECTORS + v]) : 0;
  size_t rows[TILE_ROWS];
  UP_TO (r, height, TILE_ROWS)
    rows[r] = in_register(r * stride);

  global const uint *end = x + depth, *starts = end + 1;
  ROLLED
  for (; x + TURN <= end; x += TURN, starts++, ahead += TURN * ahead_step) {
    FETCH(ahead);
    if (TURN == 1 && PANEL > 16)
      FETCH(ahead + ahead_step / 2);
    if (TURN > 1 && TURN * ahead_step > 64)
      fetch_lines((global const uint *)ahead + 16, (TURN * ahead_step - 1) / 64);
    EACH_SUM (r, v, IN_HALVES ? height : 0)
      tile[r][v] = as_sums((words)starts[rows[r]]);
    UNROLL
    for (int k = 0; k < TURN; k++, panel += TILE_VECTORS)
      add_word(tile, height, x + k, rows, panel);
#if IN_HALVES
    EACH_SUM (r, v, height)
      widen_halves(&totals[r][v], as_words(tile[r][v]));
#endif
  }
  ROLLED
  for (; PER_WORD == 1 && TURN > 1 && x < end; x++, panel += TILE_VECTORS)
    add_word(tile, height, x, rows, panel);
  EACH_SUM (r, v, IN_HALVES ? 0 : height)
    totals[r][v] = tile[r][v];
}

/* How much of the first panel is fetched while each row is narrowed. */
#define LINES_A_ROW 32

/* With `room`, y gets a list for each row and part instead of the sums themselves. */
APART void multiply_dense(Step step, Sizes sizes, Task task) {
  int width = sizes.width, depth = sizes.depth, stride = sizes.stride, room = sizes.room;
  Epilogue epilogue = {step.y, step.bias, step.residual, sizes.activation, sizes.outputs};
  Share panels = share(PIECES(sizes.outputs, PANEL), task.part, sizes.parts), rows = task.rows;
  int count = rows.end - rows.first, n_tiles = PIECES(count, TILE_ROWS);
  size_t panel_words = (size_t)PANEL * (depth + 2), spare = (PIECES(width, CHUNK) + 1) * CHUNK;
  size_t list_stride = sizes.parts * LIST_WORDS(room);
  global uint *lists = (global uint *)step.y + task.part * LIST_WORDS(room);
  global const uint *panel = step.packed + panels.first * panel_words;

  global const float *x = step.x + (size_t)rows.first * width;
  bool narrows = PER_WORD > 1 || step.gain;
  global uint *narrowed = narrows ? task.scratch + spare : (global uint *)x;
  for (size_t r = 0; task.fresh && r < count; r++) {
    if (r * LINES_A_ROW * 16 < panel_words)
      fetch_lines(panel + r * LINES_A_ROW * 16, LINES_A_ROW);
    if (narrows)
      prepare(narrowed + r * stride, x + r * width, step.gain, sizes.epsilon, width, sizes.inputs,
              (global float *)task.scratch);
  }
  for (int row = rows.first; room && row < rows.end; row++)
    lists[row * list_stride + LIST_LENGTH] = 0;

  for (int column = panels.first * PANEL; column < panels.end * PANEL; column += PANEL) {
    global const float *scales = (global const float *)panel + (size_t)depth * PANEL;
    global const char *ahead = (global const char *)(panel + panel_words);
    bool last = column + PANEL >= (task.goes_on ? sizes.outputs : panels.end * PANEL);
    int ahead_step = last ? 0 : min(PIECES(PANEL * 4, n_tiles), PANEL > 16 ? 128 : 64);
    for (int tiles = n_tiles, row = rows.first; tiles > 0;
         tiles--, ahead += (size_t)ahead_step * depth) {
      sums totals[TILE_ROWS][TILE_VECTORS];
      global const uint *first = narrowed + (size_t)(row - rows.first) * stride;
      int height = PIECES(rows.end - row, tiles);
      for (int r = 0; !room && r < height; r++)
        fetch_row(epilogue, row + r, column, PANEL);
      UNROLL
      for (int h = 1; h <= TILE_ROWS; h++)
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
