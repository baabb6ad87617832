/* The properties of every element that reads series from text. */
#pragma once

#include "core/series/options.h"
#include "plugins/base/property.h"

/* clang-format off */

/* For a struct with PtReadOptions in `reading`. */
#define PT_READING_PROPERTIES(Type) \
  {"time", PT_STRING, offsetof(Type, reading.time), \
   .blurb = "The time column, or date,clock or none; by default, found by its name or its values"}, \
  {"id", PT_STRING, offsetof(Type, reading.ids), \
   .blurb = "The columns that tell series apart, as a,b or none; by default, found by name"}, \
  {"encoding", PT_STRING, offsetof(Type, reading.encoding), \
   .blurb = "The encoding of the files, such as windows-1252 or utf-16; by default, UTF-8"}, \
  {"date-order", PT_CHOICE, offsetof(Type, reading.date_order), \
   .blurb = "The order of day, month and year in dates such as 01/02/2024", \
   .choices = PT_DATE_ORDERS}, \
  {"decimal", PT_CHOICE, offsetof(Type, reading.decimal), \
   .blurb = "The decimal mark in numbers such as 1,234", .choices = PT_DECIMALS}, \
  {"time-unit", PT_CHOICE, offsetof(Type, reading.time_unit), \
   .blurb = "What times that are only numbers count", .choices = PT_TIME_UNITS}

/* clang-format on */
