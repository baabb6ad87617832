/* Moving rows and columns. One work-item a row of y. */

/* An index i >= 0 is row i of x, and -1 - i is row i of `other`. */
kernel void gather(global float *y, global const float *x, global const float *other,
                   global const int *indices, int width) {
  long index = indices[get_global_id(0)];
  global const float *from = index >= 0 ? x + index * width : other + (-1 - index) * width;
  global float *to = y + get_global_id(0) * width;
  for (int i = 0; i < width; i += 16)
    store_some(load_some(from + i, width - i), to + i, width - i);
}

kernel void transpose(global float *y, global const float *x, int width) {
  for (size_t i = 0; i < width; i++)
    y[get_global_id(0) * width + i] = x[i * get_global_size(0) + get_global_id(0)];
}
