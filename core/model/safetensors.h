/* The safetensors format: named arrays behind a JSON header. */
#pragma once

#include "core/common.h"

typedef struct {
  char *dtype;
  int rank;
  gint64 rows, columns; /* `columns` is the last dimension, `rows` the product of the others */
  GBytes *data;
} PtArray;

typedef struct {
  char *path;
  GHashTable *arrays;   /* name -> PtArray */
  GHashTable *metadata; /* string -> string */
} PtSafetensors;

PT_DECLARE_SHARED(PtSafetensors, pt_safetensors)

PtSafetensors *pt_safetensors_new(void);

/* A new file with the same arrays and metadata. */
PtSafetensors *pt_safetensors_copy(const PtSafetensors *file);

/* Maps a file, having checked that every array lies inside it. */
PtSafetensors *pt_safetensors_open(const char *path, GError **error);

/* Adds a vector, if `rank` is 1, or a matrix. */
void pt_safetensors_add(PtSafetensors *file, const char *name, const char *dtype, int rank,
                        gint64 rows, gint64 columns, GBytes *data);

/* Writes atomically. Arrays whose size is a multiple of 128 bytes start at such a multiple. */
gboolean pt_safetensors_save(const PtSafetensors *file, const char *path, GError **error);

/* Checks that `name` is a floating-point array of this shape; a vector has one row. */
const PtArray *pt_safetensors_find(const PtSafetensors *file, const char *name, int rows,
                                   int columns, GError **error);

/* The values of an array that pt_safetensors_find() accepted, as aligned floats. */
GBytes *pt_array_floats(const PtArray *array);
