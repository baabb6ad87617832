/* The config.json of a Pythia:
 *
 *   "model_type": "pythia", "format_version": 1,
 *   "backbone": {"name": a hub name with its commit, or a path, "fingerprint": of its weights},
 *   "chain": the elements between pythiaencode and pythiadecode, in order,
 *   "elements": {element: {property: value as gst-launch would be given it}} */
#pragma once

#include "core/json.h"
#include "core/model/safetensors.h"

gboolean pt_is_manifest(JsonObject *config);

/* A LatentTSF's has the "model_type" latenttsf, no backbone, and "channels"
 * (core/latent/channels.h).
 */
gboolean pt_is_latent_manifest(JsonObject *config);
JsonObject *pt_latent_manifest_new(void);

gboolean pt_manifest_check_version(JsonObject *manifest, const char *folder, GError **error);

/* For a model that starts from this backbone, which `name` led to in `folder`. */
JsonObject *pt_manifest_new(const char *name, const char *folder, const PtSafetensors *weights);

/* The name of the backbone of the Pythia in `folder`: its subfolder "backbone", if it has one. */
char *pt_manifest_backbone(JsonObject *manifest, const char *folder, GError **error);
gboolean pt_manifest_check_backbone(JsonObject *manifest, const PtSafetensors *weights,
                                    GError **error);

/* A digest of the names, sizes and first values of all arrays; reading all would take too long. */
char *pt_fingerprint(const PtSafetensors *weights);

/* "a,b,c" */
char *pt_manifest_chain(JsonObject *manifest);
void pt_manifest_clear_chain(JsonObject *manifest);
void pt_manifest_extend_chain(JsonObject *manifest, const char *element);

/* NULL if it is not recorded. */
const char *pt_manifest_property(JsonObject *manifest, const char *element, const char *property);
void pt_manifest_set_property(JsonObject *manifest, const char *element, const char *property,
                              const char *value);
