/* Columns that the scheduling tables share. */
#ifndef EL_ANALYSIS_SCHEDULING_CELLS_H
#define EL_ANALYSIS_SCHEDULING_CELLS_H

#include "analysis/scheduling/scheduler.h"

// clang-format off
#define EL_READYING_COLUMNS                                                                        \
    {"readying_pid", ETWL_COLUMN_INTEGER, ETWL_UNIT_NONE, "Process that ended the wait",           \
     ETWL_COLUMN_IS_DETAIL},                                                                          \
    {"readying_tid", ETWL_COLUMN_INTEGER, ETWL_UNIT_NONE, "Thread that ended the wait"},           \
    {"readying_process", ETWL_COLUMN_TEXT, ETWL_UNIT_NONE, "That process's name"},                 \
    {"readied_in_dpc", ETWL_COLUMN_BOOLEAN, ETWL_UNIT_NONE,                                        \
     "Whether a timer or a device ended the wait, and no thread", ETWL_COLUMN_IS_DETAIL},             \
    {"stack_id", ETWL_COLUMN_STACK, ETWL_UNIT_NONE, "Where the thread had stopped",                \
     ETWL_COLUMN_IS_DETAIL},                                                                          \
    {"readying_stack_id", ETWL_COLUMN_STACK, ETWL_UNIT_NONE, "The code that ended the wait",       \
     ETWL_COLUMN_IS_DETAIL}
// clang-format on

/* The cells of EL_READYING_COLUMNS. `stack` is the waiting thread's. */
static inline etwl_status el_run_readying_cells(el_run *run, const el_readying *readying,
                                                el_stack stack, etwl_error *error) {
    el_run_owner_cells(run, &readying->by);
    el_rows_int(run->rows, readying->is_known ? readying->is_in_dpc : ETWL_NO_TIME);
    EL_TRY(el_run_stack_cell(run, stack, error));
    return el_run_stack_cell(run, readying->stack, error);
}

#endif
