/* A saved profile as one of the stack sources. Folded text names neither its source nor its unit,
 * so the parameters do; a pprof file must agree with those that are given. */
#ifndef EL_ANALYSIS_SAVED_SOURCE_H
#define EL_ANALYSIS_SAVED_SOURCE_H

#include "base/params.h"
#include "profile/profile.h"

extern const etwl_parameter EL_SAVED_SOURCE_PARAMETERS[];

/* `params` has those and EL_SAVED_SCOPE_PARAMETERS. */
etwl_status el_saved_source_load(const char *path, const el_params *params, etwl_profile **profile,
                                 etwl_error *error);

#endif
