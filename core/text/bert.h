/* BERT (arXiv 1810.04805) as a sentence encoder: the mean of a text's last hidden states. */
#pragma once

#include "core/tensor/tensor.h"

#define PT_MAX_TEXT_WIDTH 65536

typedef struct PtBert PtBert;

/* Loads a folder in the layout of sentence-transformers. */
PtBert *pt_bert_load(const char *folder, PtDevice *device, PtPrecision precision,
                     PtProgress progress, GError **error);

int pt_bert_width(const PtBert *self);

/* A GBytes of floats for each of `texts`, not normalised. None depends on the other texts, to the
 * last bit. */
GPtrArray *pt_bert_embed(const PtBert *self, const GPtrArray *texts, GError **error);

void pt_bert_free(PtBert *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtBert, pt_bert_free)
