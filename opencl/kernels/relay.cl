/* A relay of products in one launch, with a work-item for each of the driver's threads.
 *
 * The rows fall into blocks, which go through the steps independently. A task is one part of one
 * step for one block. A work-item takes blocks while there are any, and then helps with those of
 * others. It claims a task only when all earlier steps of the block are done, so no work-item
 * depends on another's being alive, and who does a task changes no bit of its result. */

#define MOST_STEPS 8

typedef struct {
  Sizes sizes;
  int y, x, residual, packed, gain, bias; /* buffers, counted from 1 */
} Link;

typedef struct {
  int rows, blocks, crew, n_steps, n_tasks;
  Link links[MOST_STEPS];
} Plan;

/* The tasks of a block, or the blocks themselves. Each has its own cache lines. */
typedef struct {
  int claimed, done, padding[30];
} Counter;

/* A fraction of a millisecond. After that the other thread has probably lost its core, and is left
 * to finish the block alone. */
#define PATIENCE 10000

#if X86
#define PAUSE() __asm__ volatile("pause")
#define FENCE() __asm__ volatile("" : : : "memory")
#else
#define PAUSE()
#define FENCE()
#endif

/* Finds a task that is ready, unless there is none to wait for. */
INLINE bool claim(volatile global Counter *tasks, const Plan *plan, int *step, int *part) {
  for (int tries = 0; tries < PATIENCE; tries++) {
    int task = tasks->claimed;
    if (task >= plan->n_tasks)
      break;
    for (*step = 0, *part = task; *part >= plan->links[*step].sizes.parts; ++*step)
      *part -= plan->links[*step].sizes.parts;
    if (tasks->done >= task - *part && atomic_cmpxchg(&tasks->claimed, task, task + 1) == task)
      return true;
    PAUSE();
  }
  return false;
}

#define SIX(each, n) each(n##0), each(n##1), each(n##2), each(n##3), each(n##4), each(n##5)
#define BUFFERS(each) SIX(each, a), SIX(each, b), SIX(each, c), SIX(each, d)
#define PARAMETER(name) global void *name
#define ARGUMENT(name) name

kernel void multiply(volatile global Counter *counters, global uint *scratch, ulong scratch_words,
                     Plan plan, BUFFERS(PARAMETER)) {
  global void *buffers[] = {0, BUFFERS(ARGUMENT)};
  scratch += get_global_id(0) * scratch_words;
  for (int helped = 0, ticket; helped < plan.blocks; helped += ticket >= plan.blocks) {
    ticket = helped ? ticket + 1 : atomic_inc(&counters->claimed);
    int block = ticket % plan.blocks, step, part;
    volatile global Counter *tasks = counters + 1 + block;
    for (int last = -1; claim(tasks, &plan, &step, &part); last = step) {
      const Link *link = plan.links + step;
      Step buffered = {buffers[link->y],      buffers[link->x],    buffers[link->residual],
                       buffers[link->packed], buffers[link->gain], buffers[link->bias]};
      Task task = {share(plan.rows, block, plan.blocks), part, scratch, step != last,
                   plan.crew == 1};
      FENCE();
      if (link->sizes.kind == DENSE)
        multiply_dense(buffered, link->sizes, task);
      else
        multiply_sparse(buffered, link->sizes, task);
      FENCE();
      atomic_inc(&tasks->done);
    }
  }
}
