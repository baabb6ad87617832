#include "tools/cli/console.h"

#include <stdio.h>
#include <unistd.h>

#define BAR "########################"
#define BAR_WIDTH ((int)sizeof BAR - 1)

/* In seconds. */
#define TERMINAL_DELAY 0.7
#define TERMINAL_INTERVAL 0.1
#define LOG_DELAY 3
#define LOG_INTERVAL 10

static struct {
  GMutex lock;
  gboolean quiet, line_shown;
  char task[128];
  double started, done_at_start, next_showing;
} console;

static void clear_line(void) {
  if (console.line_shown)
    g_printerr("\r\033[K");
  console.line_shown = FALSE;
}

void pt_console_clear(void) {
  g_mutex_lock(&console.lock);
  clear_line();
  g_mutex_unlock(&console.lock);
}

/* Messages quote files, whose control characters must not reach a terminal. */
void pt_console_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  for (char *c = text; *c; c++)
    if (g_ascii_iscntrl(*c) && *c != '\n')
      *c = ' ';
  g_mutex_lock(&console.lock);
  clear_line();
  (void)fprintf(stderr, "pythia: %s\n", text);
  g_mutex_unlock(&console.lock);
}

static void show(const char *task, double share, int seconds_left, gboolean terminal) {
  clear_line();
  g_printerr("%s [%-*.*s] %3d%%, ETA %d:%02d:%02d%s", task, BAR_WIDTH, (int)(share * BAR_WIDTH),
             BAR, (int)(100 * share), seconds_left / 3600, seconds_left / 60 % 60,
             seconds_left % 60, terminal ? "" : "\n");
  console.line_shown = terminal;
}

static void report(G_GNUC_UNUSED gpointer unused, const char *task, double done, double total) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&console.lock);
  double now = (double)g_get_monotonic_time() / G_USEC_PER_SEC;
  gboolean terminal = isatty(STDERR_FILENO);
  if (done >= total) {
    clear_line();
    console.task[0] = '\0';
  } else if (strncmp(task, console.task, MIN(strcspn(task, ":") + 1, sizeof console.task - 1)) !=
                 0 ||
             done <= console.done_at_start) {
    g_strlcpy(console.task, task, sizeof console.task);
    console.started = now;
    console.done_at_start = done;
    console.next_showing = now + (terminal ? TERMINAL_DELAY : LOG_DELAY);
  } else if (now >= console.next_showing && !console.quiet) {
    double left = (now - console.started) * (total - done) / (done - console.done_at_start);
    show(task, done / total, (int)MIN(left + 1, 1e8), terminal);
    console.next_showing = now + (terminal ? TERMINAL_INTERVAL : LOG_INTERVAL);
  }
}

PtProgress pt_console_progress(void) {
  return (PtProgress){report, NULL};
}

void pt_console_set_quiet(gboolean quiet) {
  console.quiet = quiet;
}

gboolean pt_console_is_quiet(void) {
  return console.quiet;
}
