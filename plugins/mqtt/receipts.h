/* Telling a message that the broker sends again from a new one.
 *
 * When a session resumes, the broker first repeats what was not acknowledged, in order and under
 * the same packet numbers. A receipt is a hash of that number, the topic and the payload. */
#pragma once

#include <glib.h>
#include <mosquitto.h>

typedef struct {
  GArray *kept;   /* guint64, oldest first */
  guint fresh;    /* how many of them have not been taken */
  guint expected; /* the first of them that may come again, or G_MAXUINT */
} PtReceipts;

/* `earlier` is what pt_receipts_take() gave another process, joined; or NULL. */
PtReceipts pt_receipts_new(GBytes *earlier);
void pt_receipts_clear(PtReceipts *receipts);

/* When a session has resumed. */
void pt_receipts_expect_repeats(PtReceipts *receipts);

/* FALSE if the message is a repeat. */
gboolean pt_receipts_add(PtReceipts *receipts, const struct mosquitto_message *message);

/* Those added since the last call. */
GBytes *pt_receipts_take(PtReceipts *receipts);
