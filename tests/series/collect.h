/* Running a pipeline that ends in windows, in a scratch folder, and comparing what comes out. */
#pragma once

#include "core/series/window.h"
#include "plugins/base/stage.h"

typedef struct {
  GPtrArray *windows;
  guint batches;
  GString *notes;
  char *error; /* NULL if it ran to its end */
} Collected;

void collected_clear(Collected *collected);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Collected, collected_clear)

/* What the end of the pipeline pretends to be. */
typedef enum { MODEL_READS_EVENTS, MODEL_IGNORES_EVENTS } Model;
#define MODEL_CONTEXT 500

Collected collect(Model model, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The windows of a pipeline that must succeed. */
GPtrArray *windows_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

void assert_refused(const char *line, const char *words);

/* Runs `test` in a new, empty working folder. */
void add_test(const char *path, GTestFunc test);
void write_file(const char *path, const char *text);

/* Everything that a model may read of a window, as text. */
char *describe_inputs(const PtWindow *window);
void assert_same_windows(const GPtrArray *found, const GPtrArray *expected);
