/* Moving rows and columns. */

/* One team a row of y. An index i >= 0 is row i of x, and -1 - i is row i of `other`. */
TEAM_KERNEL void gather(global float *y, global const float *x, global const float *other,
                        global const int *indices, int width) {
  long index = indices[TASK];
  global const float *from = index >= 0 ? x + index * width : other + (-1 - index) * width;
  global float *to = y + TASK * width;
  EACH_SPAN (i, width)
    store_span(load_span(from, i, width), to, i, width);
}

/* One team 16 rows of x, which is [rows, width]. */
TEAM_KERNEL void transpose(global float *y, global const float *x, int rows, int width) {
  size_t first = TASK * 16;
#if TEAM == 1
  for (size_t column = 0; column < width; column += 16) {
    float16 square[16];
    UNROLL
    for (int i = 0; i < 16; i++)
      square[i] =
          load_some(x + (first + i) * width + column, first + i < rows ? width - column : 0);
    TRANSPOSE(float16, 16, square);
    UP_TO (i, width - column, 16) {
      store_some(square[i], y + (column + i) * rows + first, rows - first);
    }
  }
#else
  /* The tile lets both loads and stores run along rows. Its odd stride spreads a column over the
   * banks. */
  local float tile[16][TEAM + 1];
  for (size_t column = 0; column < width; column += TEAM) {
    for (int i = 0; i < 16; i++)
      tile[i][MEMBER] =
          load_span(x + (first + i) * width, column + MEMBER, first + i < rows ? width : 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_VALUE (i, 16 * min(TEAM, width - (int)column))
      store_span(tile[i % 16][i / 16], y + (column + i / 16) * rows, first + i % 16, rows);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#endif
}
