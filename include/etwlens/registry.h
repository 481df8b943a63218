/* What the library can do, with names, columns and parameters. Everything here is static storage.
 */
#ifndef ETWLENS_REGISTRY_H
#define ETWLENS_REGISTRY_H

#include <etwlens/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum etwl_topic_kind {
    ETWL_TOPIC_TABLE = 1,
    ETWL_TOPIC_SOURCE = 2, /* of stacks, for a profile */
    ETWL_TOPIC_VIEW = 3,   /* of a profile, as a table */
    ETWL_TOPIC_TABLE_FORMAT = 4,
    ETWL_TOPIC_PROFILE_FORMAT = 5,
    ETWL_TOPIC_EXPORT = 6,
    ETWL_TOPIC_FUNCTION = 7 /* the parameters of one function, by its name without "etwl_" */
} etwl_topic_kind;

typedef struct etwl_topic {
    const char *name;
    const char *description;
    const char *recording; /* how to record the events that it needs, or NULL */
    const char *extension; /* of the files that it writes, such as ".csv", or NULL */
    uint32_t unit;         /* a source's etwl_unit */
    uint32_t is_sampled;   /* 1: a source whose samples are drawn at random, and so have noise */
} etwl_topic;

typedef enum etwl_parameter_type {
    ETWL_PARAMETER_FLAG = 1, /* no value, "true" or "false" */
    ETWL_PARAMETER_TEXT = 2,
    ETWL_PARAMETER_INTEGER = 3,  /* not negative; decimal, or hexadecimal after "0x" */
    ETWL_PARAMETER_NUMBER = 4,   /* a decimal fraction, which "%" may follow */
    ETWL_PARAMETER_DURATION = 5, /* a number and one of ns, us, ms, s, m, h */
    ETWL_PARAMETER_CHOICE = 6,   /* one of the words in `placeholder`, which "|" separates */
    ETWL_PARAMETER_PATH = 7      /* of a file that is read */
} etwl_parameter_type;

typedef struct etwl_parameter {
    const char *name;
    uint32_t type;           /* an etwl_parameter_type */
    uint32_t repeatable;     /* 0 or 1 */
    const char *placeholder; /* stands for the value in help; NULL for a flag */
    const char *fallback;    /* the default, or NULL */
    const char *help;
} etwl_parameter;

typedef enum etwl_column_type {
    ETWL_COLUMN_INTEGER = 1,  /* int64_t */
    ETWL_COLUMN_UNSIGNED = 2, /* uint64_t */
    ETWL_COLUMN_HEX = 3,      /* uint64_t, written as "0x1a2b" */
    ETWL_COLUMN_FLOAT = 4,    /* double */
    ETWL_COLUMN_BOOLEAN = 5,  /* int64_t, 0 or 1 */
    ETWL_COLUMN_TIME = 6,     /* int64_t, a FILETIME: 100 ns since 1601, UTC */
    ETWL_COLUMN_STACK = 7,    /* int64_t, the id of a stack of the trace */
    ETWL_COLUMN_TEXT = 8,
    ETWL_COLUMN_JSON = 9 /* text that holds one JSON value */
} etwl_column_type;

typedef enum etwl_unit {
    ETWL_UNIT_NONE = 0,
    ETWL_UNIT_NS = 1,
    ETWL_UNIT_BYTES = 2,
    ETWL_UNIT_COUNT = 3,
    ETWL_UNIT_PERCENT = 4,
    ETWL_UNIT_BYTES_PER_SECOND = 5
} etwl_unit;

#define ETWL_COLUMN_IS_OPTIONAL 1u /* JSON leaves the key out where the value is null */
#define ETWL_COLUMN_IS_DETAIL 2u   /* text for a terminal leaves the column out */

typedef struct etwl_column {
    const char *name;
    uint32_t type; /* an etwl_column_type */
    uint32_t unit; /* an etwl_unit */
    const char *description;
    uint32_t flags; /* ETWL_COLUMN_IS_OPTIONAL, ETWL_COLUMN_IS_DETAIL */
} etwl_column;

/* The topic of a kind at `index`, or NULL past the last. */
ETWL_API const etwl_topic *etwl_topic_at(etwl_topic_kind kind, size_t index);

/* The topic of a kind with this name, or NULL. */
ETWL_API const etwl_topic *etwl_topic_find(etwl_topic_kind kind, const char *name);

/* The topic's parameter at `index`, filters included, or NULL past the last. */
ETWL_API const etwl_parameter *etwl_topic_parameter(const etwl_topic *topic, size_t index);

/* The column at `index` of a table or view with default parameters, or NULL past the last. */
ETWL_API const etwl_column *etwl_topic_column(const etwl_topic *topic, size_t index);

#ifdef __cplusplus
}
#endif

#endif
