#include "tools/ablate/schedule.h"

#include "tools/ablate/branches.h"
#include "tools/cli/console.h"

#define FIRST_SEED "42"
#define SEEDS "3"
#define MAX_SEEDS 100

void pt_schedule_free(PtSchedule *schedule) {
  g_ptr_array_unref(schedule->trials);
  g_ptr_array_unref(schedule->runs);
  g_ptr_array_unref(schedule->tests);
  g_free(schedule);
}

static gboolean same_key(gconstpointer a, gconstpointer b) {
  return g_str_equal(((const PtJob *)a)->key, ((const PtJob *)b)->key);
}

/* Takes `job`, which may be NULL, and puts it or its earlier twin in `trial`. */
static PtJob *share(GPtrArray *jobs, PtJob *job, GPtrArray *trial) {
  guint index = jobs->len;
  if (!job)
    return NULL;
  if (g_ptr_array_find_with_equal_func(jobs, job, same_key, &index))
    pt_job_free(job);
  else
    g_ptr_array_add(jobs, job);
  g_ptr_array_add(trial, jobs->pdata[index]);
  return jobs->pdata[index];
}

static gboolean read_count(const PtVariant *variant, const char *name, const char *fallback,
                           int least, int most, int *count, GError **error) {
  const char *given = pt_layer_find(variant, (const char *[]){PT_SHARED_SCOPE, NULL}, name);
  const char *text = given ? given : fallback;
  gint64 number = 0;
  gboolean valid = g_ascii_string_to_signed(text, 10, least, most, &number, NULL);
  *count = (int)number;
  return valid || pt_fail(error, PT_ERROR_SETTING, "%s = %s is not a whole number from %d to %d",
                          name, text, least, most);
}

/* Adds nothing if the variant has no seed of this number. */
static gboolean add_trial(PtSchedule *schedule, const PtVariant *variant, int number,
                          PtJobOptions options, GError **error) {
  const char *chain = pt_layer_get(variant, "train");
  g_auto(GStrv) recipes = pt_split_list(g_strcmp0(chain, "none") == 0 ? NULL : chain);
  int first, count;
  if (!read_count(variant, "seed", FIRST_SEED, 0, G_MAXINT - MAX_SEEDS, &first, error) ||
      !read_count(variant, "seeds", SEEDS, 1, MAX_SEEDS, &count, error))
    return FALSE;
  if (number >= (recipes[0] && !options.probe ? count : 1))
    return TRUE;
  GPtrArray *trial = g_ptr_array_new();
  g_ptr_array_add(pt_schedule_trials(schedule, variant), trial);
  const PtJob *parent = NULL;
  int seed = options.probe ? options.probe : first + number;
  for (char **recipe = recipes; *recipe; recipe++) {
    PtJob *run = pt_job_new_run(variant, *recipe, seed, parent, options, error);
    parent = share(schedule->runs, run, trial);
    if (!parent)
      return FALSE;
  }
  const PtJob *test =
      share(schedule->tests, pt_job_new_test(variant, parent, options, error), trial);
  for (guint i = 0; test && i + 1 < trial->len; i++)
    if (!pt_job_check_unseen(test, trial->pdata[i], error))
      return FALSE;
  return test != NULL;
}

/* Runs of one seed see the same windows, so they follow each other while those are in the cache. */
PtSchedule *pt_schedule_new(const PtPlan *plan, PtJobOptions options, GError **error) {
  g_autoptr(PtSchedule) schedule = g_new(PtSchedule, 1);
  *schedule = (PtSchedule){plan, g_ptr_array_new_with_free_func((GDestroyNotify)pt_job_free),
                           g_ptr_array_new_with_free_func((GDestroyNotify)pt_job_free),
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
  for (guint v = 0; v < plan->variants->len; v++)
    g_ptr_array_add(schedule->trials,
                    g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref));
  for (int number = 0; number < MAX_SEEDS; number++)
    for (guint v = 0; v < plan->variants->len; v++) {
      const PtVariant *variant = plan->variants->pdata[v];
      if (!add_trial(schedule, variant, number, options, error)) {
        g_prefix_error(error, "[%s]: ", variant->name);
        return NULL;
      }
    }
  return pt_plan_check_used(plan, error) ? g_steal_pointer(&schedule) : NULL;
}

gboolean pt_schedule_check_distinct(const PtSchedule *schedule, GError **error) {
  for (guint v = 1; v < schedule->plan->variants->len; v++) {
    const PtVariant *variant = schedule->plan->variants->pdata[v], *base = pt_variant_base(variant);
    if (pt_trial_test(pt_schedule_trials(schedule, variant)->pdata[0]) ==
        pt_trial_test(pt_schedule_trials(schedule, base)->pdata[0]))
      return pt_fail(error, PT_ERROR_SETTING,
                     "[%s] has the same settings as [%s]; give it a setting of its own, or supply "
                     "the input that it takes away",
                     variant->name, base->name);
  }
  return TRUE;
}

static void announce(const PtJob *job, guint done, guint count, guint total) {
  g_autofree char *more = count > 1 ? g_strdup_printf(" and %u more", count - 1) : g_strdup("");
  if (!pt_console_is_quiet())
    pt_console_say("job %u of %u: %s%s", done + 1, total, job->label, more);
}

gboolean pt_schedule_run(const PtSchedule *schedule, GError **error) {
  g_autoptr(GPtrArray) groups = pt_group_tests(schedule->tests);
  guint total = schedule->runs->len + groups->len;
  for (guint i = 0; i < schedule->runs->len; i++) {
    const PtJob *run = schedule->runs->pdata[i];
    if (pt_job_is_done(run))
      continue;
    announce(run, i, 1, total);
    g_autoptr(GstElement) pipeline = pt_job_pipeline(run, error);
    if (!pt_job_play(run, pipeline, error) || !pt_job_finish(run, error))
      return FALSE;
  }
  for (guint g = 0; g < groups->len; g++) {
    const GPtrArray *tests = groups->pdata[g];
    announce(tests->pdata[0], schedule->runs->len + g, tests->len, total);
    g_autoptr(GstElement) pipeline = pt_branches_new(tests, error);
    if (!pt_job_play(tests->pdata[0], pipeline, error))
      return FALSE;
    for (guint i = 0; i < tests->len; i++)
      if (!pt_job_finish(tests->pdata[i], error))
        return FALSE;
  }
  return TRUE;
}
