/* GStreamer's parser refuses a bad value of an enum without saying what the good ones are. */
#pragma once

#include "core/common.h"

/* Fails, listing the choices, if a word of the pipeline gives such a value. */
gboolean pt_check_choices(char *const *words, GError **error);
