#include "query/budget/measure.h"

#include "analysis/open.h"
#include "base/topics.h"
#include "profile/view.h"
#include "query/budget/figure.h"

static bool has_setting(const el_budget_text *budget, const char *setting) {
    size_t size = strcspn(setting, "=");
    for (size_t i = 0; i < budget->params.count; i++)
        if (strncmp(budget->params.items[i], setting, size) == 0 &&
            budget->params.items[i][size] == '=')
            return true;
    return false;
}

/* The settings for `topic`: the budget's, but for those that only `other` takes, and then the
 * scope's. `other` may be NULL. NULL when out of memory. */
static etwl_params settings_for(el_measurer *self, const el_budget_text *budget,
                                const el_topic *topic, const el_topic *other) {
    etwl_params shared = el_params_for(self->scope, topic, NULL, &self->scratch);
    const char **list = el_arena_alloc(
        &self->scratch, 2 * budget->params.count + self->scope->count + 1, sizeof *list);
    if (!shared || !list)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < budget->params.count; i++) {
        const char *setting = budget->params.items[i];
        if (el_topic_find_parameter(topic, setting) || !other ||
            !el_topic_find_parameter(other, setting))
            list[count++] = setting;
        if (strcmp(setting, "by=line") == 0 && el_topic_find_parameter(topic, "lines") &&
            !has_setting(budget, "lines"))
            list[count++] = "lines";
    }
    for (; *shared; shared++)
        if (!has_setting(budget, *shared))
            list[count++] = *shared;
    return list;
}

static etwl_status open_profile(el_measurer *self, const el_source_spec *source, etwl_params params,
                                etwl_error *error) {
    el_text key = {0};
    el_text_add(&key, source->topic.about.name);
    for (etwl_params each = params; *each; each++)
        el_text_format(&key, "\n%s", *each);
    bool is_open =
        self->profile && el_bytes_equal(el_text_bytes(&key), el_text_bytes(&self->profile_key));
    el_text_free(&self->profile_key);
    self->profile_key = key;
    EL_TRY(el_text_status(&key, error));
    if (is_open)
        return ETWL_OK;
    el_profile_close(self->profile);
    self->profile = NULL;
    return el_profile_open(self->trace, source, params, &self->profile, error);
}

static etwl_status open_view(el_measurer *self, const el_budget_text *budget, etwl_table **table,
                             etwl_error *error) {
    const el_source_spec *source;
    EL_TRY(el_source_spec_find(budget->profile, &source, error));
    const el_topic *view = el_topics_find(el_view_specs, "names");
    etwl_params source_params = settings_for(self, budget, &source->topic, view);
    etwl_params view_params = settings_for(self, budget, view, &source->topic);
    if (!source_params || !view_params)
        return el_fail_memory(error);
    EL_TRY(open_profile(self, source, source_params, error));
    return el_view_open(self->profile, (const el_view_spec *)view, view_params, NULL, table, error);
}

static etwl_status open_table(el_measurer *self, const el_budget_text *budget, etwl_table **table,
                              etwl_error *error) {
    const el_table_spec *spec;
    EL_TRY(el_table_spec_find(budget->table, &spec, error));
    etwl_params params = settings_for(self, budget, &spec->topic, NULL);
    if (!params)
        return el_fail_memory(error);
    el_scope_warn_of_lacking_filters(self->trace, self->scope, &spec->topic);
    return el_table_open(self->trace, spec, params, table, error);
}

static etwl_status take(etwl_table *table, const el_budget_text *budget, el_quantity *figure,
                        etwl_error *error) {
    el_figure_query query = {budget->column, budget->take, budget->conditions.items,
                             budget->conditions.count};
    if (budget->profile && !budget->column)
        query.column = budget->frame ? "total" : "self";
    if (budget->frame) {
        const el_view *view = el_table_producer(table)->state;
        uint32_t name;
        EL_TRY(el_selection_find(&view->selection, "frame", budget->frame, &name, error));
        query.name = el_name_text(&view->selection, name);
    }
    el_measured measured;
    EL_TRY(el_figure_take(table, &query, &measured, error));
    if (budget->profile && el_starts_with_folded(query.column, "total") &&
        budget->take == EL_TAKE_SUM && measured.rows > 1)
        return el_fail(error, ETWL_ERROR_ARGUMENT,
                       "a sum of several frames' totals counts samples twice; name one frame, or "
                       "choose stacks with include and take the column self");
    *figure = measured.figure;
    return ETWL_OK;
}

etwl_status el_measure_budget(el_measurer *measurer, const el_budget_text *budget,
                              el_quantity *figure, etwl_error *error) {
    el_arena_reset(&measurer->scratch);
    etwl_table *table;
    EL_TRY((budget->profile ? open_view : open_table)(measurer, budget, &table, error));
    etwl_status status = take(table, budget, figure, error);
    el_table_close(table);
    return status;
}

void el_measurer_free(el_measurer *measurer) {
    el_profile_close(measurer->profile);
    el_text_free(&measurer->profile_key);
    el_arena_free(&measurer->scratch);
}
