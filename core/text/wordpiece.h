/* BERT's tokenizer, as Hugging Face's tokenizers library runs it. */
#pragma once

#include "core/common.h"

typedef struct PtWordPiece PtWordPiece;

/* Reads the folder's vocab.txt, its tokenizer_config.json and any sentence_bert_config.json, for a
 * model that has `n_words` word embeddings and at least 2 `positions`. */
PtWordPiece *pt_word_piece_load(const char *folder, int n_words, int positions, GError **error);

/* An array of int: [CLS], as many of the text's tokens as fit, and [SEP]. Bytes that are not UTF-8
 * are dropped. */
GArray *pt_word_piece_encode(const PtWordPiece *self, const char *text);

void pt_word_piece_free(PtWordPiece *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtWordPiece, pt_word_piece_free)
