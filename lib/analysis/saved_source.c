#include "analysis/saved_source.h"

#include "analysis/io/weight.h"
#include "analysis/open.h"
#include "base/topics.h"
#include "profile/contents.h"
#include "profile/saved/load.h"

#include <etwlens/table.h>

const etwl_parameter EL_SAVED_SOURCE_PARAMETERS[] = {
    {"source", ETWL_PARAMETER_TEXT, 0, "NAME", "cpu",
     "The stack source that the profile is of; a pprof file names its own"},
    {"weight", ETWL_PARAMETER_TEXT, 0, "WEIGHT", NULL, "The weight that it was saved with"},
    {"unit", ETWL_PARAMETER_CHOICE, 0, "count|ns|bytes", NULL,
     "The unit of its figures, if not that of the source and weight"},
    {0},
};

static etwl_unit unit_of(const el_topic *source, const el_params *params) {
    static const etwl_unit UNITS[] = {ETWL_UNIT_COUNT, ETWL_UNIT_NS, ETWL_UNIT_BYTES};
    if (el_params_has(params, "unit"))
        return UNITS[el_params_choice(params, "unit")];
    const char *weight = el_params_text(params, "weight");
    const etwl_parameter *weights = el_topic_find_parameter(source, "weight");
    bool is_chosen = weight && weights && weights->type == ETWL_PARAMETER_CHOICE;
    return is_chosen ? el_weight_unit(weight) : (etwl_unit)source->about.unit;
}

static etwl_status check_origin(const char *path, const el_topic *source,
                                const el_profile_origin *origin, const el_profile_origin *asked,
                                const el_params *params, etwl_error *error) {
    if (asked->weight &&
        (asked->unit == ETWL_UNIT_NONE || !el_topic_find_parameter(source, "weight")))
        return el_fail(error, ETWL_ERROR_ARGUMENT, "the source %s has no weight '%.100s'",
                       asked->source, asked->weight);
    if (el_params_has(params, "source") && origin->is_of_known_source &&
        strcmp(origin->source, asked->source) != 0)
        return el_fail(error, ETWL_ERROR_ARGUMENT,
                       "%s: this profile is of the source %s, and not of %s", path, origin->source,
                       asked->source);
    if (el_params_has(params, "unit") && origin->unit != asked->unit)
        return el_fail(error, ETWL_ERROR_ARGUMENT, "%s: this profile's unit is %s, and not %s",
                       path, etwl_unit_name(origin->unit), etwl_unit_name(asked->unit));
    /* A source that lacks durations counts, whatever its usual weight. */
    bool both_count = origin->unit == ETWL_UNIT_COUNT && asked->unit == ETWL_UNIT_COUNT;
    if (asked->weight && !both_count &&
        (!origin->weight || !el_equal_folded(origin->weight, asked->weight)))
        return el_fail(error, ETWL_ERROR_ARGUMENT, "%s: this profile is not weighed by %.100s",
                       path, asked->weight);
    return ETWL_OK;
}

etwl_status el_saved_source_load(const char *path, const el_params *params, etwl_profile **profile,
                                 etwl_error *error) {
    const el_topic *source;
    EL_TRY(el_topics_require(el_source_specs, "stack source", el_params_text(params, "source"),
                             &source, error));
    const char *weight = el_params_text(params, "weight");
    etwl_unit unit = unit_of(source, params);
    /* A unit that is given says what the figures are, also for a sampled source. */
    bool has_counts = el_folds_counts(source->about.is_sampled, unit) &&
                      (unit == ETWL_UNIT_COUNT || !el_params_has(params, "unit"));
    el_profile_origin folded = {.source = source->about.name,
                                .weight = weight,
                                .unit = has_counts ? ETWL_UNIT_COUNT : unit,
                                .is_sampled = has_counts,
                                .lacks_counts = !has_counts,
                                .start_time = ETWL_NO_TIME};
    etwl_profile *loaded;
    EL_TRY(el_profile_load(path, params, &folded, &loaded, error));
    loaded->origin.is_of_known_source = el_topics_find(el_source_specs, loaded->origin.source);
    etwl_status status = check_origin(path, source, &loaded->origin, &folded, params, error);
    if (status == ETWL_OK)
        *profile = loaded;
    else
        el_profile_close(loaded);
    return status;
}
