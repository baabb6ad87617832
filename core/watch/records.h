/* Anomaly scores and alerts as text, a line each. */
#pragma once

#include "core/series/writer.h"
#include "core/watch/alert.h"
#include "core/watch/anomaly.h"

#define PT_ANOMALY_HEADER "id,target,timestamp,value,expected,low,high,score\n"
#define PT_ALERT_HEADER "id,target,timestamp,alert,state,value,when\n"

void pt_write_anomaly(GString *text, const PtAnomaly *anomaly, PtFormat format);
void pt_write_alert(GString *text, const PtAlert *alert, PtFormat format);

/* The alert in words, fit for a terminal. */
char *pt_alert_describe(const PtAlert *alert);
