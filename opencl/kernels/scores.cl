/* The sums that scores are made of, one work-item for each target of each window. */

#define DECILES 9
#define MEDIAN 4

/* In the order of core/scores/sums.h. */
enum {
  ABSOLUTE,
  PINBALL,
  NAIVE_ABSOLUTE,
  BIAS,
  WIDTH,
  SQUARED,
  COVERED,
  CROSSED,
  BELOW,
  SUMS = BELOW + DECILES
};

/* A point of `misses` is its deciles and then its naive forecast, each less the outcome. Target i
 * has the points from starts[i] to before starts[i + 1]. */
kernel void score_sums(global float *out, global const float *misses, global const int *starts) {
  size_t target = get_global_id(0);
  float sums[SUMS] = {0};
  for (int point = starts[target]; point < starts[target + 1]; point++) {
    global const float *miss = misses + (size_t)point * (DECILES + 1);
    float pinball = 0;
    bool crossed = false;
    for (int i = 0; i < DECILES; i++) {
      pinball += ((miss[i] > 0) - (i + 1) / 10.f) * miss[i];
      crossed = crossed || (i > 0 && miss[i - 1] > miss[i]);
      sums[BELOW + i] += miss[i] >= 0;
    }
    sums[ABSOLUTE] += fabs(miss[MEDIAN]);
    sums[PINBALL] += 2 * pinball / DECILES;
    sums[NAIVE_ABSOLUTE] += fabs(miss[DECILES]);
    sums[BIAS] += miss[MEDIAN];
    sums[WIDTH] += miss[DECILES - 1] - miss[0];
    sums[SQUARED] += miss[MEDIAN] * miss[MEDIAN];
    sums[COVERED] += miss[0] <= 0 && miss[DECILES - 1] >= 0;
    sums[CROSSED] += crossed;
  }
  for (int i = 0; i < SUMS; i++)
    out[target * SUMS + i] = sums[i];
}
