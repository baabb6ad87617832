/* Enough independent sums to hide the latency of a dot product, and few enough for the registers.
 */
#define CHAINS (LANES == 16 ? 16 : 11)

/* Writes the multiply-adds of one turn, then a sum that keeps the compiler from skipping them. */
kernel void spin(global int2 *counts, int turns) {
  sums totals[CHAINS], all = 0;
  words x = turns * 0x3f80u, w = get_global_id(0);
  UNROLL
  for (int i = 0; i < CHAINS; i++)
    totals[i] = i;
  for (int turn = 0; turn < turns; turn++) {
    UNROLL
    for (int i = 0; i < CHAINS; i++)
      totals[i] = dot_add(totals[i], X86 ? x : as_words(totals[i]), w);
  }
  UNROLL
  for (int i = 0; i < CHAINS; i++)
    all += totals[i];
  counts[get_global_id(0)] = (int2)(CHAINS * LANES * PER_WORD, sum_lanes(as_floats(all)));
}
