#include "output/grid.h"

#include "table/humane.h"

#define PAGE_ROWS 2048
#define GAP 2
#define NARROWEST_TEXT 12
/* With no width to keep to, a longer cell runs over rather than padding every other row. */
#define WIDEST_PADDING 80

typedef struct lane {
    size_t column;
    size_t heading_width, needed_width, width;
    bool has_value;
} lane;

struct el_grid {
    const etwl_column *columns;
    size_t width;
    etwl_sink *sink;
    el_text cells; /* the page's, each with a NUL; on the first page the headings lead */
    size_t rows_held;
    bool is_first_page;
    size_t lane_count;
    lane lanes[];
};

/* Gives the width of the cell that began at `start`. */
static size_t end_cell(el_grid *grid, lane *in, size_t start) {
    el_text *cells = &grid->cells;
    size_t size = cells->size - start;
    size_t width = size ? el_display_width(el_bytes_of(cells->data + start, size)) : 0;
    el_text_add_char(cells, '\0');
    in->needed_width = EL_MAX(in->needed_width, width);
    return width;
}

el_grid *el_grid_new(const etwl_column *columns, size_t width, etwl_sink *sink) {
    el_grid *grid = calloc(1, sizeof *grid + el_column_count(columns) * sizeof *grid->lanes);
    if (!grid)
        return NULL;
    *grid = (el_grid){columns, width, sink, .rows_held = 1, .is_first_page = true};
    for (size_t column = 0; columns[column].name; column++) {
        if (columns[column].flags & ETWL_COLUMN_IS_DETAIL)
            continue;
        lane *added = &grid->lanes[grid->lane_count++];
        added->column = column;
        size_t start = grid->cells.size;
        el_text_add_heading(&grid->cells, &columns[column]);
        added->heading_width = end_cell(grid, added, start);
    }
    return grid;
}

void el_grid_free(el_grid *grid) {
    if (grid)
        el_text_free(&grid->cells);
    free(grid);
}

static bool is_text(const el_grid *grid, const lane *each) {
    return el_column_storage(&grid->columns[each->column]) == EL_STORE_TEXT;
}

/* Sets the widths with no text wider than `cap`, and gives that of a whole line. */
static size_t cap_widths(el_grid *grid, size_t cap, bool is_whole_table) {
    size_t total = 0;
    for (lane *each = grid->lanes; each < grid->lanes + grid->lane_count; each++) {
        bool is_optional = grid->columns[each->column].flags & ETWL_COLUMN_IS_OPTIONAL;
        each->width = each->needed_width;
        if (is_whole_table && is_optional && !each->has_value)
            each->width = 0;
        else if (is_text(grid, each))
            each->width = EL_MIN(each->width, EL_MAX(cap, each->heading_width));
        total += each->width ? each->width + (total ? GAP : 0) : 0;
    }
    return total;
}

static void choose_widths(el_grid *grid, bool is_whole_table) {
    size_t cap = grid->width ? EL_MAX(grid->width, NARROWEST_TEXT) : WIDEST_PADDING;
    while (cap_widths(grid, cap, is_whole_table) > grid->width && grid->width &&
           cap > NARROWEST_TEXT)
        cap--;
    /* Lines that wrap in any case may as well be legible. */
    if (grid->width && cap_widths(grid, cap, is_whole_table) > grid->width)
        cap_widths(grid, WIDEST_PADDING / 2, is_whole_table);
}

/* Gives the next line's cells. Spaces are written only when something follows them. */
static const char *write_line(const el_grid *grid, const char *cells) {
    el_text *out = &grid->sink->pending;
    size_t spaces = 0;
    for (const lane *each = grid->lanes; each < grid->lanes + grid->lane_count; each++) {
        el_bytes cell = el_bytes_of_text(cells);
        cells += cell.size + 1;
        if (!each->width)
            continue;
        size_t width = el_display_width(cell);
        size_t padding = each->width > width ? each->width - width : 0;
        bool is_right = el_column_is_numeric(&grid->columns[each->column]);
        spaces += is_right ? padding : 0;
        if (cell.size) {
            el_text_add_repeated(out, ' ', spaces);
            spaces = 0;
        }
        if (grid->width && width > each->width)
            el_text_add_fitted(out, cell, each->width);
        else
            el_text_add_bytes(out, cell.data, cell.size);
        spaces += (is_right ? 0 : padding) + GAP;
    }
    el_text_add_char(out, '\n');
    return cells;
}

static etwl_status write_page(el_grid *grid, bool is_last, etwl_error *error) {
    EL_TRY(el_text_status(&grid->cells, error));
    choose_widths(grid, is_last && grid->is_first_page);
    const char *cells = el_text_string(&grid->cells);
    for (; grid->rows_held; grid->rows_held--) {
        cells = write_line(grid, cells);
        EL_TRY(el_sink_drain(grid->sink, error));
    }
    grid->cells.size = 0;
    grid->is_first_page = false;
    return ETWL_OK;
}

etwl_status el_grid_add(el_grid *grid, const el_rows *rows, size_t row, etwl_error *error) {
    for (lane *each = grid->lanes; each < grid->lanes + grid->lane_count; each++) {
        size_t start = grid->cells.size;
        el_text_add_humane_cell(&grid->cells, rows, row, each->column);
        end_cell(grid, each, start);
        each->has_value |= !el_cell_is_null(rows, row, each->column);
    }
    bool is_full = ++grid->rows_held >= PAGE_ROWS || grid->cells.size >= EL_MIB;
    return is_full ? write_page(grid, false, error) : ETWL_OK;
}

etwl_status el_grid_finish(el_grid *grid, etwl_error *error) {
    return write_page(grid, true, error);
}
