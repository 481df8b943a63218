#include "etl/rates.h"

#include "base/sort.h"

#define FINEST_SLOT_NS INT64_C(100000000)
#define WIDEST_SLOT_NS INT64_C(1000000000000000000)
#define WIDENING 10
#define MOST_CELLS ((size_t)50000)
#define MOST_STEPS_BACK 64

void el_rates_init(el_rates *rates) {
    *rates = (el_rates){.slot_ns = FINEST_SLOT_NS, .next_tidying = 3 * MOST_CELLS};
}

void el_rates_free(el_rates *rates) {
    for (size_t i = 0; i < rates->types.count; i++)
        free(rates->types.items[i].cells.items);
    free(rates->types.items);
}

/* NULL when out of memory. */
static el_rate_list *list_of(el_rates *rates, uint32_t type) {
    while (rates->types.count <= type)
        if (!EL_PUSH(&rates->types, (el_rate_list){0}))
            return NULL;
    return &rates->types.items[type];
}

static void add_to_cell(el_rate *cell, const el_rate *added) {
    cell->count += added->count;
    cell->bytes += added->bytes;
}

static void join_equal_slots(el_rates *rates, el_rate_list *list) {
    el_rate *cells = list->cells.items;
    size_t kept = 0;
    for (size_t i = 0; i < list->cells.count; i++) {
        if (kept && cells[kept - 1].slot == cells[i].slot)
            add_to_cell(&cells[kept - 1], &cells[i]);
        else
            cells[kept++] = cells[i];
    }
    rates->cell_count -= list->cells.count - kept;
    list->cells.count = kept;
}

static bool tidy(el_rates *rates) {
    static const el_sort_key ORDER[] = {EL_SORT_KEY(el_rate, slot)};
    for (size_t i = 0; i < rates->types.count; i++) {
        el_rate_list *list = &rates->types.items[i];
        if (!list->is_untidy)
            continue;
        if (!el_sort_by_keys(list->cells.items, list->cells.count, sizeof(el_rate), ORDER, 1))
            return false;
        join_equal_slots(rates, list);
        list->is_untidy = false;
    }
    return true;
}

static void widen(el_rates *rates) {
    for (size_t i = 0; i < rates->types.count; i++) {
        el_rate_list *list = &rates->types.items[i];
        for (size_t at = 0; at < list->cells.count; at++) {
            int64_t *slot = &list->cells.items[at].slot;
            *slot = *slot / WIDENING - (*slot % WIDENING < 0);
        }
        join_equal_slots(rates, list);
    }
    rates->slot_ns *= WIDENING;
}

static bool widen_to_fit(el_rates *rates, size_t most_cells) {
    if (!tidy(rates))
        return false;
    while (rates->cell_count > most_cells && rates->slot_ns < WIDEST_SLOT_NS)
        widen(rates);
    rates->next_tidying = EL_MAX(3 * MOST_CELLS, rates->cell_count + rates->cell_count / 2);
    return true;
}

bool el_rates_add(el_rates *rates, uint32_t type, int64_t time_ns, uint64_t count, uint64_t bytes) {
    el_rate added = {el_rates_slot(rates, time_ns), count, bytes};
    el_rate_list *list = list_of(rates, type);
    if (!list || !EL_RESERVE(&list->cells, list->cells.count + 1))
        return false;
    el_rate *cells = list->cells.items;
    size_t end = list->cells.count;
    size_t at = end;
    while (at && !list->is_untidy && end - at < MOST_STEPS_BACK && cells[at - 1].slot > added.slot)
        at--;
    if (at && cells[at - 1].slot == added.slot) {
        add_to_cell(&cells[at - 1], &added);
        return true;
    }
    list->is_untidy |= at && cells[at - 1].slot > added.slot;
    memmove(&cells[at + 1], &cells[at], (end - at) * sizeof *cells);
    cells[at] = added;
    list->cells.count++;
    /* A share may count one type under several numbers, so it widens well after the whole would. */
    return ++rates->cell_count < rates->next_tidying || widen_to_fit(rates, 2 * MOST_CELLS);
}

static bool move_cells(el_rate_list *to, el_rate_list *from) {
    size_t count = from->cells.count;
    if (!to->cells.items) {
        *to = *from;
    } else if (EL_RESERVE(&to->cells, to->cells.count + count)) {
        memcpy(to->cells.items + to->cells.count, from->cells.items, count * sizeof(el_rate));
        to->cells.count += count;
        to->is_untidy = true;
        free(from->cells.items);
    } else {
        return false;
    }
    *from = (el_rate_list){0};
    return true;
}

bool el_rates_absorb(el_rates *rates, el_rates *other, const uint32_t *renumbered) {
    while (rates->slot_ns != other->slot_ns)
        widen(rates->slot_ns < other->slot_ns ? rates : other);
    for (size_t i = 0; i < other->types.count; i++) {
        el_rate_list *from = &other->types.items[i];
        el_rate_list *to = list_of(rates, renumbered[i]);
        rates->cell_count += from->cells.count;
        if (!to || (from->cells.count && !move_cells(to, from)))
            return false;
    }
    return widen_to_fit(rates, MOST_CELLS);
}

bool el_rates_publish(el_rates *rates, el_tally *tallies, el_arena *arena) {
    if (!widen_to_fit(rates, 2 * MOST_CELLS))
        return false;
    el_rate *published = el_arena_alloc(arena, rates->cell_count, sizeof *published);
    for (size_t type = 0; published && type < rates->types.count; type++) {
        const el_rate_list *list = &rates->types.items[type];
        el_tally *tally = &tallies[type];
        tally->rates = published;
        tally->rate_count = list->cells.count;
        for (size_t i = 0; i < list->cells.count; i++) {
            *published++ = list->cells.items[i];
            tally->count += list->cells.items[i].count;
            tally->bytes += list->cells.items[i].bytes;
        }
    }
    return published;
}
