/* Where each layer of a reader reports what is wrong with its input. */
#pragma once

#include "core/common.h"

typedef struct {
  char *source;       /* the input's name */
  gboolean forgiving; /* a malformed line is skipped, rather than being the error */
  guint skipped;
  char *reason;  /* why the first of those was */
  GError *error; /* once it is set, reading has stopped */
} PtFaults;

/* The line is malformed, and the caller drops it. */
void pt_fault(PtFaults *faults, guint line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Nothing more can be read, forgiving or not. */
void pt_fault_fatal(PtFaults *faults, guint line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* FALSE, with a copy of the error, if reading has stopped. */
gboolean pt_faults_check(const PtFaults *faults, GError **error);

void pt_faults_clear(PtFaults *faults);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtFaults, pt_faults_clear)
