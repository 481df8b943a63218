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
    {"unit", ETWL_PARAMETER_CHOICE, 0, "count|ns|bytes", NULL, "The unit that it was saved with"},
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

/* Fails as the source would on a trace, if it has no such parameter or value. */
static etwl_status check_setting(const el_topic *source, const el_params *params, const char *name,
                                 etwl_error *error) {
    if (!el_params_has(params, name))
        return ETWL_OK;
    el_text setting = {0};
    el_text_format(&setting, "%s=%s", name, el_params_text(params, name));
    el_params parsed = {0};
    const char *list[] = {el_text_string(&setting), NULL};
    etwl_status status =
        setting.failed ? el_fail_memory(error) : el_params_parse(&parsed, source, list, error);
    el_params_free(&parsed);
    el_text_free(&setting);
    return status;
}

static etwl_status check_origin(const char *path, const el_topic *asked, el_profile_origin *origin,
                                const el_params *params, etwl_error *error) {
    const el_topic *saved = el_topics_find(el_source_specs, origin->source);
    origin->is_of_known_source = saved != NULL;
    if (saved && saved != asked && el_params_has(params, "source"))
        return el_fail(error, ETWL_ERROR_ARGUMENT,
                       "%s: this profile is of the source %s, and not of %s", path, origin->source,
                       asked->about.name);
    const el_topic *source = saved ? saved : asked;
    EL_TRY(check_setting(source, params, "weight", error));
    EL_TRY(check_setting(source, params, "unit", error));
    const char *weight = el_params_text(params, "weight");
    if (weight && origin->weight && !el_equal_folded(origin->weight, weight))
        return el_fail(error, ETWL_ERROR_ARGUMENT, "%s: this profile is not weighed by %.100s",
                       path, weight);
    etwl_unit unit = unit_of(source, params);
    if ((el_params_has(params, "unit") || (weight && !origin->weight)) && origin->unit != unit)
        return el_fail(error, ETWL_ERROR_ARGUMENT, "%s: this profile's unit is %s, and not %s",
                       path, etwl_unit_name(origin->unit), etwl_unit_name(unit));
    return ETWL_OK;
}

etwl_status el_saved_source_load(const char *path, const el_params *params, etwl_profile **profile,
                                 etwl_error *error) {
    const el_topic *source;
    EL_TRY(el_topics_require(el_source_specs, "stack source", el_params_text(params, "source"),
                             &source, error));
    etwl_unit unit = unit_of(source, params);
    bool has_counts = el_folds_counts(source->about.is_sampled, unit);
    el_profile_origin folded = {.source = source->about.name,
                                .weight = el_params_text(params, "weight"),
                                .unit = has_counts ? ETWL_UNIT_COUNT : unit,
                                .is_sampled = has_counts,
                                .lacks_counts = !has_counts,
                                .start_time = ETWL_NO_TIME};
    etwl_profile *loaded;
    EL_TRY(el_profile_load(path, params, &folded, &loaded, error));
    etwl_status status = check_origin(path, source, &loaded->origin, params, error);
    if (status == ETWL_OK)
        *profile = loaded;
    else
        el_profile_close(loaded);
    return status;
}
