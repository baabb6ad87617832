/* A change in whether a rule holds for a series. */
#pragma once

#include "core/series/time.h"

typedef enum {
  PT_ALERT_RAISED,
  PT_ALERT_CLEARED,
  PT_ALERT_STANDING, /* it was raised before a restart */
  PT_ALERT_DROPPED,  /* it was raised, and its series is no longer watched */
} PtAlertState;

extern const char *const pt_alert_state_names[];

typedef struct {
  char *id, *target, *rule; /* GRefString; a silent sensor's target is empty */
  PtAlertState state;
  PtTime time;  /* of the forecast's origin, of the sample, or of the last sample before silence */
  PtTime when;  /* the first step that breaks a rule on the forecast; otherwise `time` */
  double value; /* the forecast's extreme, the sample's value, or the seconds of silence */
} PtAlert;

/* An array that owns PtAlert. */
GArray *pt_alerts_new(void);
