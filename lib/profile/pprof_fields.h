/* The field numbers of pprof's profile.proto, and the words that etwlens puts in its files. */
#ifndef EL_PROFILE_PPROF_FIELDS_H
#define EL_PROFILE_PPROF_FIELDS_H

enum {
    EL_PPROF_SAMPLE_TYPE = 1,
    EL_PPROF_SAMPLE = 2,
    EL_PPROF_MAPPING = 3,
    EL_PPROF_LOCATION = 4,
    EL_PPROF_FUNCTION = 5,
    EL_PPROF_STRING = 6,
    EL_PPROF_TIME = 9,
    EL_PPROF_DURATION = 10,
    EL_PPROF_PERIOD_TYPE = 11,
    EL_PPROF_PERIOD = 12,
    EL_PPROF_COMMENT = 13,
    EL_PPROF_DEFAULT_TYPE = 14,
    EL_PPROF_LAST_FIELD = 15
};

/* Mappings, locations and functions all start with their id. */
enum { EL_PPROF_ID = 1 };
enum { EL_PPROF_TYPE_NAME = 1, EL_PPROF_TYPE_UNIT = 2 };
enum { EL_PPROF_SAMPLE_LOCATIONS = 1, EL_PPROF_SAMPLE_VALUES = 2, EL_PPROF_SAMPLE_LABEL = 3 };
enum { EL_PPROF_LABEL_KEY = 1, EL_PPROF_LABEL_TEXT = 2, EL_PPROF_LABEL_NUMBER = 3 };
enum {
    EL_PPROF_MAPPING_FILE = 5,
    EL_PPROF_MAPPING_BUILD_ID = 6,
    EL_PPROF_MAPPING_HAS_FUNCTIONS = 7,
    EL_PPROF_MAPPING_HAS_FILES = 8,
    EL_PPROF_MAPPING_HAS_LINES = 9,
    EL_PPROF_MAPPING_HAS_INLINES = 10
};
enum { EL_PPROF_LOCATION_MAPPING = 2, EL_PPROF_LOCATION_LINE = 4 };
enum { EL_PPROF_LINE_FUNCTION = 1, EL_PPROF_LINE_NUMBER = 2 };
enum { EL_PPROF_FUNCTION_NAME = 2, EL_PPROF_FUNCTION_SYSTEM_NAME = 3, EL_PPROF_FUNCTION_FILE = 4 };

/* Saved baselines hold these, so they must never change. A profile is sampled if it has a period.
 */
#define EL_PPROF_COUNT_TYPE "samples"
#define EL_PPROF_PID "pid"
#define EL_PPROF_TID "tid"
#define EL_PPROF_PROCESS "process"
#define EL_PPROF_THREAD "thread"
#define EL_PPROF_STACK "stack"
#define EL_PPROF_BROKEN "broken"
#define EL_PPROF_CUT "cut"
#define EL_PPROF_MACHINE_COMMENT "machine_weight="
#define EL_PPROF_WEIGHT_COMMENT "weight="

#endif
