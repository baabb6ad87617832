/* One source for a CPU and a GPU. A team does one task, such as a row, and its members take the
 * task's spans in turn.
 *
 *                       a team                   a span
 *   TEAM == 1, a CPU    one work-item            16 floats
 *   TEAM > 1, a GPU     a work-group of TEAM     one float, so that neighbours load neighbours
 *
 * A TEAM_KERNEL is launched with its number of tasks (launch.h). A comparison of spans may only be
 * the condition of `?:`, because true is -1 in a vector and 1 in a scalar. */

#define TEAM_KERNEL kernel __attribute__((reqd_work_group_size(TEAM, 1, 1)))
#define TASK get_group_id(0)

/* What one member writes, only that member may read, until all have reached a MEET(). Member 0
 * writes what belongs to the task. */
#define MEMBER (TEAM == 1 ? 0 : (int)get_local_id(0))

/* `i` is the first value of each span of this member, or each of its single values. */
#define EACH_SPAN(i, count) for (int i = MEMBER * SPAN; i < (count); i += TEAM * SPAN)
#define EACH_VALUE(i, count) for (int i = MEMBER; i < (count); i += TEAM)

/* For a task that is a block of narrow rows: all of them, or those that this member takes whole. */
#define ROW_BLOCK 64
#define ROWS_FROM(row, rows, first, step)                                                     \
  for (size_t row = TASK * ROW_BLOCK + (first), end = min((int)(TASK + 1) * ROW_BLOCK, rows); \
       row < end; row += (step))
#define EACH_ROW(row, rows) ROWS_FROM(row, rows, 0, 1)
#define EACH_OWN_ROW(row, rows) ROWS_FROM(row, rows, MEMBER, TEAM)

/* What the sums below need. FORM_TEAM(team) declares it, at the top of a kernel. Every member must
 * reach every sum, so none may stand inside EACH_SPAN or under a condition on MEMBER. */
typedef local float *Team;

#if TEAM == 1

#define SPAN 16
typedef float16 span;
#define FORM_TEAM(team) Team team = 0
#define MEET()

/* The span at `i` of a row of `width` values, with zeros beyond its end. */
INLINE span load_span(global const float *row, int i, int width) {
  return load_some(row + i, width - i);
}

INLINE void store_span(span values, global float *row, int i, int width) {
  store_some(values, row + i, width - i);
}

/* Zeroes what lies beyond the end. */
INLINE span keep_span(span values, int i, int width) {
  return keep_some(values, width - i);
}

/* Each gives every member the result over the whole team. */
#define sum_spans(team, values) sum16(values)
#define sum_values(team, value) (value)
#define largest_value(team, value) (value)

#else

#define SPAN 1
typedef float span;
#define SQUADS 8
#define FORM_TEAM(team) local float team[TEAM + SQUADS]
#define MEET() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

INLINE span load_span(global const float *row, int i, int width) {
  return i < width ? row[i] : 0;
}

INLINE void store_span(span value, global float *row, int i, int width) {
  if (i < width)
    row[i] = value;
}

INLINE span keep_span(span value, int i, int width) {
  return i < width ? value : 0;
}

INLINE float combine(local const float *values, int count, int stride, bool largest) {
  float result = values[0];
  for (int i = 1; i < count; i++)
    result = largest ? fmax(result, values[i * stride]) : result + values[i * stride];
  return result;
}

/* The two rounds use separate places, so that one call may follow another at once. */
INLINE float reduce(Team team, float value, bool largest) {
  team[MEMBER] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (MEMBER < SQUADS)
    team[TEAM + MEMBER] = combine(team + MEMBER, TEAM / SQUADS, SQUADS, largest);
  barrier(CLK_LOCAL_MEM_FENCE);
  return combine(team + TEAM, SQUADS, 1, largest);
}

#define sum_spans sum_values
#define sum_values(team, value) reduce(team, value, false)
#define largest_value(team, value) reduce(team, value, true)

#endif
