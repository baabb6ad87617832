/* Moving rows and columns. */

/* One work-item a row of y. An index i >= 0 is row i of x, and -1 - i is row i of `other`. */
kernel void gather(global float *y, global const float *x, global const float *other,
                   global const int *indices, int width) {
  long index = indices[get_global_id(0)];
  global const float *from = index >= 0 ? x + index * width : other + (-1 - index) * width;
  global float *to = y + get_global_id(0) * width;
  for (int i = 0; i < width; i += 16)
    store_some(load_some(from + i, width - i), to + i, width - i);
}

/* One work-item 16 rows of x, which is [rows, width]. */
kernel void transpose(global float *y, global const float *x, int rows, int width) {
  size_t first = get_global_id(0) * 16;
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
}
