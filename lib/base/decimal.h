/* Doubles of everyday size as text, with integer arithmetic. It gives what printf's %.15g, %.16g or
 * %.17g does, whichever is the first to read back, in a small part of their time. */
#ifndef EL_BASE_DECIMAL_H
#define EL_BASE_DECIMAL_H

#include "base/text.h"

/* False, with nothing added, for a value that it leaves to printf. */
bool el_text_add_decimal(el_text *text, double value);

#endif
