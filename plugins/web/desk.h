/* Where requests for forecasts wait their turn, so that the server's thread never runs a model. */
#pragma once

#include "plugins/web/server.h"

#include <gst/gst.h>

typedef struct PtDesk PtDesk;

PtDesk *pt_desk_new(void);

/* On the server's thread. Takes `model`, an answer to PT_MODEL_QUESTION, and replies later. */
void pt_desk_submit(PtDesk *desk, SoupServerMessage *message, GHashTable *query,
                    GstStructure *model);

/* Cuts short the requests that wait, and turns away later ones. The server must still be running.
 */
void pt_desk_close(PtDesk *desk);

/* Once the server has stopped. */
void pt_desk_free(PtDesk *desk);
