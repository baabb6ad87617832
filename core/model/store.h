/* A model's named parameters: those that it was trained with, and those that are learning now. */
#pragma once

#include "core/model/safetensors.h"
#include "core/tensor/linear.h"

typedef enum { PT_START_RANDOM, PT_START_ZERO, PT_START_ONE, PT_START_NORMAL } PtStart;

typedef struct {
  const char *name, *group;
  int rows, columns; /* 0 rows make a vector */
  PtStart start;
  const PtSafetensors *backbone; /* the checkpoint that it is inherited from, or NULL */
  gboolean averaged;             /* claim its moving average instead, if it learns */
  double size;                   /* if not 0: the bound of random values, or the value for "one" */
  gboolean measured;
} PtClaim;

typedef struct {
  char *name;
  PtClaim claim; /* the first that was made on it */
  int rank;
  PtTensor *tensor;   /* the optimiser changes it in place, and raises its version */
  double rate;        /* relative; 0 for one that does not learn */
  gboolean inherited; /* it belongs to the backbone */
  PtTensor *anchor;   /* where an inherited one that learns began */
  PtTensor *average;  /* its moving average, if something reads that */
  gboolean measured;  /* a statistic of the run, which no gradient changes */
  PtTensor *next;     /* a statistic's new values, until they are settled; or NULL */
} PtParameter;

static inline gboolean pt_parameter_changes(const PtParameter *parameter) {
  return parameter->rate > 0 || parameter->measured;
}

typedef struct {
  const char *learn; /* "predictor,decoder.*=0.1": the groups that learn, with relative rates */
  int seed;
  const char *resume; /* the file of a run to continue, or NULL */
  gboolean averaging; /* a target encoder follows the one that learns */
} PtTraining;

typedef struct {
  PtDevice *device;
  PtPrecision precision;
  char *model_name;
  PtSafetensors *trained; /* from the model's folder, or empty */
  GStrv rules;            /* NULL outside training */
  int seed;
  gboolean averaging;
  PtSafetensors *resumed; /* or empty */

  GRecMutex lock;
  GHashTable *parameters; /* name -> PtParameter; lock */
  GHashTable *weights;    /* name -> PtWeight; lock */
} PtStore;

/* `trained` and `training` may be NULL. */
PtStore *pt_store_new(PtDevice *device, PtPrecision precision, const char *model_name,
                      const PtSafetensors *trained, const PtTraining *training, GError **error);
void pt_store_free(PtStore *store);

/* Checks the syntax of PtTraining.learn. */
gboolean pt_check_rules(const char *learn, GError **error);

/* The relative rate of a group: that of the first rule that matches it, or 0. */
double pt_store_rate(const PtStore *store, const char *group);

/* Whether the model's folder has parameters whose names start with `prefix`. */
gboolean pt_store_has(const PtStore *store, const char *prefix);

/* The parameter, borrowed from the store. If it is new it must be learning, and starts from values
 * that depend only on its name and the seed. Otherwise the tensor carries an error. */
PtTensor *pt_store_claim(PtStore *store, const PtClaim *claim);

/* The latest values of a measured parameter that has been claimed. They only become its tensor with
 * pt_store_settle(), so a checkpoint holds nothing of a batch that a resumed run will repeat. */
PtTensor **pt_store_measure(PtStore *store, const char *name);
void pt_store_settle(PtStore *store);

/* Every PtParameter claimed so far, by name. */
GPtrArray *pt_store_list(PtStore *store);

gsize pt_store_count_learning(PtStore *store);

/* Reads `tensor` into `file`. */
gboolean pt_store_export(PtSafetensors *file, const char *name, int rank, const PtTensor *tensor,
                         GError **error);

/* The array `name` of `file` as a tensor of its own, or NULL; of the wrong shape, it carries an
 * error. */
PtTensor *pt_store_import(PtDevice *device, const PtSafetensors *file, const char *name, int rows,
                          int columns);
