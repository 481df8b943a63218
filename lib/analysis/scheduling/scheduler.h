/* What each thread did between context switches: it waited, it was ready, and it ran.
 *
 * The scheduler reads the trace itself (see switches.h), so an analysis subscribes to nothing and
 * draws turns from it in its `end`. */
#ifndef EL_ANALYSIS_SCHEDULING_SCHEDULER_H
#define EL_ANALYSIS_SCHEDULING_SCHEDULER_H

#include "analysis/analysis.h"
#include "analysis/scheduling/switch.h"

#define EL_SWITCH_RECORDING                                                                        \
    "Record with 'wpr -start CPU', or 'xperf -on PROC_THREAD+LOADER+CSWITCH+DISPATCHER "           \
    "-stackwalk CSwitch+ReadyThread'."

/* Whether the trace was recorded with context switches; and also with who readied each thread. */
bool el_has_switches(const etwl_trace *trace);
bool el_has_readying(const etwl_trace *trace);

/* What ended a wait. */
typedef struct el_readying {
    el_owner by; /* nobody, when a DPC did it: the thread that it interrupted had no part in it */
    el_stack stack;
    bool is_known, is_in_dpc;
} el_readying;

/* A thread's turn on a CPU, and what came before it. A time that the record leaves in doubt is
 * ETWL_NO_TIME. Where nothing says when the thread became ready, all its time away is `wait_ns`. */
typedef struct el_turn {
    int64_t start_ns;
    int64_t wait_ns, ready_ns, run_ns;
    el_owner owner;
    el_readying readying;
    uint32_t cpu;
    /* Each of these may be EL_NOT_LOGGED. */
    uint8_t priority;
    uint8_t state, reason; /* that the thread's previous turn ended with */
    uint8_t end_state;
    uint8_t idle_state; /* of the idle thread's turn */
} el_turn;

static inline bool el_turn_is_idle(const el_turn *turn) {
    return turn->owner.tid == EL_IDLE_TID;
}

/* When the wait ended. */
static inline int64_t el_turn_readied_ns(const el_turn *turn) {
    return turn->ready_ns == ETWL_NO_TIME ? turn->start_ns
                                          : el_subtract(turn->start_ns, turn->ready_ns);
}

/* When the thread's time away began, as far as it is known. */
static inline int64_t el_turn_left_ns(const el_turn *turn) {
    return el_subtract(el_turn_readied_ns(turn), turn->wait_ns == ETWL_NO_TIME ? 0 : turn->wait_ns);
}

typedef struct el_scheduler el_scheduler;

typedef struct el_scheduler_options {
    bool skips_readying; /* for those that need only `run_ns` */
    bool wants_readying_stacks;
    /* Is shown each CPU sample, in time order with the turns. Or NULL. */
    etwl_status (*on_sample)(el_run *run, const el_record *sample, etwl_error *error);
} el_scheduler_options;

/* The run needs the model. */
etwl_status el_scheduler_open(el_run *run, el_scheduler_options options, el_scheduler **scheduler,
                              etwl_error *error);
void el_scheduler_close(el_scheduler *scheduler);

/* From the first switch to the last. */
void el_scheduler_span(const el_scheduler *scheduler, int64_t *from_ns, int64_t *to_ns);

/* The turns in the order of their starts, whatever the run's scope. ETWL_END after the last. */
etwl_status el_scheduler_next(el_scheduler *scheduler, el_turn *turn, etwl_error *error);

/* The stack with which the latest turn began, which is where its thread had stopped. */
etwl_status el_scheduler_turn_stack(el_scheduler *scheduler, const el_turn *turn, el_stack *stack,
                                    etwl_error *error);

/* The stack of the sample that is being shown. */
etwl_status el_scheduler_sample_stack(el_scheduler *scheduler, const el_record *sample,
                                      const el_owner *owner, el_stack *stack, etwl_error *error);

/* A wait that no turn followed. */
typedef struct el_open_wait {
    el_owner owner;
    int64_t start_ns;
    uint8_t reason;
} el_open_wait;

/* After ETWL_END: the next of those, from a `position` that starts at 0. False after the last. */
bool el_scheduler_open_wait(const el_scheduler *scheduler, size_t *position, el_open_wait *wait);

/* Whether only some processes are timed. See trimming.h. */
bool el_scheduler_is_trimmed(const el_scheduler *scheduler);

/* Adds to the run's notes what the turns so far had to leave unknown, and warns of what may be
 * wrong. */
void el_scheduler_explain(const el_scheduler *scheduler);

#endif
