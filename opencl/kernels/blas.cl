/* The epilogue of a product, around CLBlast's sums. One team a row. */

TEAM_KERNEL void start_sums(global float *y, global const float *bias, global const float *residual,
                            int width) {
  size_t at = TASK * width;
  EACH_VALUE (i, width)
    y[at + i] = (bias ? bias[i] : 0) + (residual ? residual[at + i] : 0);
}

TEAM_KERNEL void rectify(global float *y, global const float *residual, int width) {
  size_t at = TASK * width;
  EACH_VALUE (i, width)
    y[at + i] = LARGER(0, y[at + i]) + (residual ? residual[at + i] : 0);
}
