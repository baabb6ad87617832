/* 64-bit FNV-1a. Shards and stored receipts depend on its values, so it must not change. */
#pragma once

#include <glib.h>
#include <string.h>

#define PT_HASH_START 0xcbf29ce484222325U

/* Goes on from `hash`, which is PT_HASH_START at first. */
static inline guint64 pt_hash_bytes(guint64 hash, const void *bytes, gsize size) {
  for (gsize i = 0; i < size; i++)
    hash = (hash ^ ((const guint8 *)bytes)[i]) * 0x100000001b3U;
  return hash;
}

static inline guint64 pt_hash_string(const char *text) {
  return pt_hash_bytes(PT_HASH_START, text, strlen(text));
}
