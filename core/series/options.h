/* What a user may say about how files are written. Zero leaves everything to the file. */
#pragma once

#include "core/common.h"

typedef enum { PT_ORDER_AUTO, PT_ORDER_DMY, PT_ORDER_MDY, PT_ORDER_YMD } PtDateOrder;
#define PT_DATE_ORDERS "auto,dmy,mdy,ymd"

typedef enum { PT_DECIMAL_AUTO, PT_DECIMAL_POINT, PT_DECIMAL_COMMA } PtDecimal;
#define PT_DECIMALS "auto,point,comma"

/* What a time that is only a number counts. */
typedef enum {
  PT_UNIT_AUTO,
  PT_UNIT_STEPS,
  PT_UNIT_SPREADSHEET, /* days since 1899-12-30 */
  PT_UNIT_S,           /* this and the rest, since 1970 */
  PT_UNIT_MS,
  PT_UNIT_US,
  PT_UNIT_NS,
} PtTimeUnit;
#define PT_TIME_UNITS "auto,steps,spreadsheet,s,ms,us,ns"

typedef struct {
  char *time;     /* a column, "date,clock", "none", or NULL to find it */
  char *ids;      /* "a,b", "none", or NULL to find them */
  char *encoding; /* a name that iconv knows, or NULL for UTF-8 */
  PtDateOrder date_order;
  PtDecimal decimal;
  PtTimeUnit time_unit;
} PtReadOptions;

/* A copy with its own strings, which pt_read_options_clear() frees. */
PtReadOptions pt_read_options_copy(const PtReadOptions *options);
void pt_read_options_clear(PtReadOptions *options);
