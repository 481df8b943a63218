/* The NTSTATUS that a file or registry operation ends with. */
#ifndef EL_ANALYSIS_IO_STATUS_H
#define EL_ANALYSIS_IO_STATUS_H

#include "analysis/io/operation.h"

/* An error, as against a success or a warning. False for EL_NO_FIGURE. */
bool el_ntstatus_is_error(int64_t status);

/* Three cells: `status`, `result` and `failed`; null for EL_NO_FIGURE. */
void el_rows_ntstatus(el_rows *rows, int64_t status);

/* clang-format off */
#define EL_NTSTATUS_COLUMNS                                                                        \
    {"status", ETWL_COLUMN_HEX, ETWL_UNIT_NONE, "Its NTSTATUS", ETWL_COLUMN_IS_DETAIL},               \
    EL_RESULT_COLUMN,                                                                              \
    {"failed", ETWL_COLUMN_BOOLEAN, ETWL_UNIT_NONE, "Whether the status is an error",              \
     ETWL_COLUMN_IS_DETAIL}
#define EL_RESULT_COLUMN                                                                           \
    {"result", ETWL_COLUMN_TEXT, ETWL_UNIT_NONE, "The status by name, or else as a number", 0}
#define EL_FAILURES_COLUMN                                                                         \
    {"failures", ETWL_COLUMN_INTEGER, ETWL_UNIT_COUNT, "Operations that ended in an error", 0}
#define EL_FAILURES_MEASURE {"failures", EL_AGG_SUM, "failed"}
/* clang-format on */

#endif
