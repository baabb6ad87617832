/* Forecasts as text: one record for each step of each target. */
#pragma once

#include "core/series/forecast.h"

typedef enum { PT_FORMAT_CSV, PT_FORMAT_JSON_LINES, PT_FORMAT_LINE_PROTOCOL } PtFormat;

/* The CSV header line for forecasts like this one. */
void pt_write_header(GString *text, const PtForecast *forecast);

void pt_write_forecast(GString *text, const PtForecast *forecast, PtFormat format);
void pt_write_target(GString *text, const PtForecast *forecast, int row, PtFormat format);

/* How any record of a series starts, and how it ends. `kind` is the line protocol's measurement. */
void pt_write_series(GString *text, const char *kind, const char *id, const char *target,
                     PtFormat format);
void pt_write_end(GString *text, PtTime time, PtFormat format);

/* A tag of the line protocol, after a comma; nothing if `value` is empty. */
void pt_write_tag(GString *text, const char *key, const char *value);

/* A CSV field, quoted if need be. Text that a spreadsheet would run gets an apostrophe first. */
void pt_write_csv_field(GString *text, const char *field);

/* Such a field as it was read back, less that apostrophe. */
const char *pt_csv_field_text(const char *field);

/* A JSON string, with its quotes. */
void pt_write_json_string(GString *text, const char *string);

/* For a terminal, which must not obey it: each control character becomes a question mark. */
void pt_write_printable(GString *text, const char *string);

/* With enough digits to resolve a ten-millionth of `deviation`. */
void pt_write_number(GString *text, double value, double deviation);
