/* The epilogue of a product, around CLBlast's sums. One work-item a value. */

kernel void start_sums(global float *y, global const float *bias) {
  y[get_global_id(1) * get_global_size(0) + get_global_id(0)] = bias ? bias[get_global_id(0)] : 0;
}

kernel void finish_sums(global float *y, int relu, global const float *residual) {
  size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);
  y[at] = (relu ? LARGER(0, y[at]) : y[at]) + (residual ? residual[at] : 0);
}
