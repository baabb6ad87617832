#include "core/series/step.h"
#include "tools/ablate/cost.h"
#include "tools/ablate/report.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <sys/file.h>

static const PtOption options[] = {
    {"output", "DIR", "The folder for runs and the report; work already there is kept", 'o'},
    {"events", "FILE", .help = "What is said about the series of a CSV file"},
    {"entities", "FILE", .help = "What each series is"},
    {"suite", "FILE", .help = "Test on this suite (default: the end of each series of DATA)"},
    {"seeds", "COUNT", .help = "How often to train each variant (default: 3)"},
    {"dry-run", .help = "Time a few batches of each job, and state the cost"},
    {"budget", "DURATION", .help = "Scale the training down until all fits, as in 2h"},
    {"scale", "SHARE", .help = "Do this share of the training"},
    {"quiet", NULL, "Show no notes or progress", 'q'},
    {0},
};

typedef struct {
  const char *folder;
  gboolean dry;
  double share, budget; /* the budget is in seconds, or 0 */
} Request;

static gboolean read_size(PtArguments *arguments, Request *request, GError **error) {
  g_autofree char *budget = pt_arguments_take(arguments, "budget");
  g_autofree char *scale = pt_arguments_take(arguments, "scale");
  PtStep duration = {0};
  if (budget && scale)
    return pt_fail(error, PT_ERROR_SETTING, "give --budget or --scale, but not both");
  if (budget && !pt_step_parse(budget, &duration))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the budget \"%s\" is not a duration such as 90min or 2h", budget);
  request->budget = budget ? pt_step_length(duration) / G_USEC_PER_SEC : 0;
  return !scale ||
         (pt_parse_number(scale, &request->share) && request->share > 0 && request->share <= 1) ||
         pt_fail(error, PT_ERROR_SETTING, "the scale \"%s\" is not above 0 and at most 1", scale);
}

/* The descriptor holds the lock. */
static int claim_folder(const char *folder, GError **error) {
  int fd = g_mkdir_with_parents(folder, 0777) == 0 ? open(folder, O_DIRECTORY | O_CLOEXEC) : -1;
  if (fd < 0)
    g_set_error(error, PT_ERROR, PT_ERROR_INPUT, "cannot make the folder %s: %s", folder,
                g_strerror(errno));
  else if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    g_set_error(error, PT_ERROR, PT_ERROR_INPUT, "another ablation is working in %s", folder);
  return fd;
}

static gboolean report(const PtSchedule *schedule, const char *folder, GError **error) {
  g_autoptr(PtResults) results = pt_results_new(schedule, error);
  if (!results)
    return FALSE;
  g_autoptr(GString) page = g_string_new(NULL), table = g_string_new(NULL),
                     summary = g_string_new(NULL);
  g_autofree char *page_path = g_build_filename(folder, "report.html", NULL);
  g_autofree char *table_path = g_build_filename(folder, "report.csv", NULL);
  pt_write_page(page, schedule, results);
  pt_write_effects_csv(table, schedule, results);
  pt_write_summary(summary, schedule, results);
  if (!g_file_set_contents(page_path, page->str, -1, error) ||
      !g_file_set_contents(table_path, table->str, -1, error))
    return FALSE;
  if (!pt_console_is_quiet())
    pt_console_say("the report is %s", page_path);
  return fputs(summary->str, stdout) >= 0;
}

static gboolean carry_out(const PtSchedule *whole, Request request, GError **error) {
  if (request.budget > 0 &&
      !pt_fit_budget(whole, request.budget, request.folder, !request.dry, &request.share, error))
    return FALSE;
  if (request.budget > 0 && !pt_console_is_quiet())
    pt_console_say("the budget allows --scale %g", request.share);
  g_autoptr(PtSchedule) schedule =
      pt_schedule_new(whole->plan, pt_scale_options(whole, request.folder, request.share), error);
  if (!schedule)
    return FALSE;
  if (!request.dry)
    return pt_schedule_run(schedule, error) && report(schedule, request.folder, error);
  g_autoptr(GString) cost = g_string_new(NULL);
  return pt_write_cost(cost, whole, schedule, error) && fputs(cost->str, stdout) >= 0;
}

static gboolean run(PtArguments *arguments, GError **error) {
  g_autofree char *folder = pt_arguments_take(arguments, "output");
  Request request = {folder ? folder : "ablation",
                     g_hash_table_remove(arguments->parameters, "dry-run"), 1, 0};
  pt_console_set_quiet(g_hash_table_remove(arguments->parameters, "quiet"));
  const char *data = arguments->operands[1];
  gboolean has_data = data && (!strchr(data, '=') || g_file_test(data, G_FILE_TEST_EXISTS));
  if (has_data)
    pt_parameters_set(arguments->parameters, "data", data);
  if (!read_size(arguments, &request, error) ||
      !pt_arguments_assign(arguments, 1 + has_data, error))
    return FALSE;
  g_autoptr(PtPlan) plan = pt_plan_load(arguments->operands[0], arguments->parameters, error);
  g_autoptr(PtSchedule) whole =
      plan ? pt_schedule_new(plan, (PtJobOptions){request.folder, 1, 1, 0}, error) : NULL;
  if (!whole || !pt_schedule_check_distinct(whole, error))
    return FALSE;
  int lock = request.dry ? -1 : claim_folder(request.folder, error);
  gboolean done = !*error && carry_out(whole, request, error);
  if (lock >= 0)
    close(lock);
  return done;
}

const PtCommand pt_ablate_command = {
    .name = "ablate",
    .operands = "PLAN [DATA] [NAME=VALUE...]",
    .summary = "Train and compare the variants of a plan\n"
               "PLAN is a file, or one of events, table7, table9, table10, table11, table12, "
               "table13, table15,\n"
               "latent-backbones, latent-losses, latent-noise and latent-missing.\n"
               "DATA is a CSV file, a folder of datasets or \"synthetic\". NAME=VALUE is as in the "
               "plan's [plan] section.",
    .least_operands = 1,
    .most_operands = G_MAXINT,
    .options = {options, pt_column_options, pt_grid_options, pt_model_options},
    .run = run,
};
