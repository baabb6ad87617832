/* Dropout's masks. Whether a value is dropped is a hash of the seed and its place, so the backward
 * pass needs no stored mask. */

/* What the values at 16 places from `first` on are multiplied by. */
INLINE float16 kept(uint first, uint seed, float rate) {
  if (rate == 0)
    return 1;
  uint16 x = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + (first + seed);
  x = (x ^ x >> 16) * 0x7feb352du;
  x = (x ^ x >> 15) * 0x846ca68bu;
  return as_int16(x >> 8) >= (int)(rate * 0x1p24f) ? (float16)(1 / (1 - rate)) : (float16)0;
}

#if SPAN == 1
#define kept_span(first, seed, rate) kept(first, seed, rate).s0
#else
#define kept_span kept
#endif
