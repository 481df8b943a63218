#include "analysis/scheduling/scheduler.h"

#include "analysis/scheduling/switches.h"
#include "analysis/scheduling/trimming.h"
#include "etl/merge.h"
#include "etl/providers.h"
#include "model/joiner.h"

#include <inttypes.h>

#define SWITCH_FLAG 0x20000004u       /* PERF_CONTEXT_SWITCH */
#define DISPATCHER_FLAG 0x20000200u   /* PERF_DISPATCHER */
#define LEGACY_SWITCH_FLAG 0x10u      /* EVENT_TRACE_FLAG_CSWITCH */
#define LEGACY_DISPATCHER_FLAG 0x800u /* EVENT_TRACE_FLAG_DISPATCHER */

#define RECENT_THREADS 4096
#define AT_READY_FLAGS 6
#define READIED_IN_DPC 0x1u

/* Another CPU may ready a thread that has begun to wait, but has yet to be switched out. */
#define READY_RACE_NS INT64_C(1000000)

static const el_owner NOBODY = {ETWL_NO_ID, ETWL_NO_ID};

typedef struct thread_state {
    uint32_t tid;
    uint8_t state, reason;
    bool is_reused;     /* the tid has several holders */
    el_owner owner;     /* in its latest turn */
    int64_t left_ns;    /* the end of its latest turn, which may lie ahead; or ETWL_NO_TIME */
    int64_t readied_ns; /* since that turn, or ETWL_NO_TIME */
    el_readying readying;
} thread_state;

struct el_scheduler {
    el_run *run;
    el_scheduler_options options;
    el_switches *switches;
    const el_switch *latest;
    bool *is_kept; /* see trimming.h */
    bool admits_loss;

    el_merge *others; /* ready events and samples; NULL once there are no more */
    el_record other;
    bool *is_other; /* one a type */
    el_joiner *joiner;
    bool has_stacks;

    el_map threads;
    uint32_t recent_threads[RECENT_THREADS]; /* positions in those, by a part of the tid */
    EL_ARRAY(uint32_t) running;              /* the tid on each CPU, or ETWL_NO_ID */
    el_owner idle;
    el_owner_memos owners;
    int64_t blind_until_ns; /* any thread may have had an unrecorded turn before this */
    uint64_t gaps, doubtful_waits;
};

bool el_has_switches(const etwl_trace *trace) {
    return el_trace_count(trace, EL_CLASS(THREAD), EL_OPCODE_SWITCH) ||
           el_trace_count(trace, EL_CLASS(THREAD), EL_OPCODE_SWITCH_BATCH) ||
           el_trace_has_kernel_flag(trace, SWITCH_FLAG) ||
           el_trace_has_kernel_flag(trace, LEGACY_SWITCH_FLAG);
}

bool el_has_readying(const etwl_trace *trace) {
    return el_has_switches(trace) && (el_trace_count(trace, EL_CLASS(THREAD), EL_OPCODE_READY) ||
                                      el_trace_has_kernel_flag(trace, DISPATCHER_FLAG) ||
                                      el_trace_has_kernel_flag(trace, LEGACY_DISPATCHER_FLAG));
}

static etwl_status read_other(el_scheduler *scheduler, etwl_error *error) {
    etwl_status status = el_merge_next(scheduler->others, &scheduler->other, error);
    if (status != ETWL_END)
        return status;
    el_merge_close(scheduler->others);
    scheduler->others = NULL;
    return ETWL_OK;
}

static etwl_status open_others(el_scheduler *scheduler, etwl_error *error) {
    const etwl_trace *trace = scheduler->run->trace;
    const el_scheduler_options *options = &scheduler->options;
    scheduler->is_other = calloc(trace->survey.type_count + 1, sizeof *scheduler->is_other);
    if (!scheduler->is_other)
        return el_fail_memory(error);
    for (size_t i = 0; i < trace->survey.type_count; i++) {
        const el_type *type = &trace->survey.types[i];
        scheduler->is_other[i] =
            (!options->skips_readying && el_type_is(type, EL_CLASS(THREAD), EL_OPCODE_READY)) ||
            (options->on_sample && el_type_is(type, EL_CLASS(PERF), EL_OPCODE_SAMPLE));
    }
    el_record_selection selection = {scheduler->is_other, INT64_MIN, INT64_MAX};
    EL_TRY(
        el_merge_open(&trace->survey, &trace->host, &selection, NULL, &scheduler->others, error));
    return read_other(scheduler, error);
}

/* NULL when out of memory. */
static inline thread_state *state_of(el_scheduler *scheduler, uint32_t tid) {
    uint32_t *recent = &scheduler->recent_threads[(tid >> 2) % RECENT_THREADS];
    thread_state *all = (thread_state *)scheduler->threads.entries;
    if (*recent < scheduler->threads.count && all[*recent].tid == tid)
        return &all[*recent];
    bool is_new;
    thread_state *thread = el_map_insert(&scheduler->threads, &tid, &is_new);
    if (!thread)
        return NULL;
    if (is_new)
        thread->left_ns = thread->readied_ns = ETWL_NO_TIME;
    *recent = (uint32_t)(thread - (thread_state *)scheduler->threads.entries);
    return thread;
}

static bool list_threads(el_scheduler *scheduler) {
    const el_model *model = scheduler->run->model;
    for (size_t i = 0; i < el_model_thread_count(model); i++) {
        size_t count = scheduler->threads.count;
        thread_state *thread = state_of(scheduler, el_model_thread(model, i)->tid);
        if (!thread)
            return false;
        thread->is_reused = scheduler->threads.count == count;
    }
    return true;
}

static inline bool note_running(el_scheduler *scheduler, uint32_t cpu, uint32_t tid) {
    while (__builtin_expect(scheduler->running.count <= cpu, 0))
        if (!EL_PUSH(&scheduler->running, ETWL_NO_ID))
            return false;
    scheduler->running.items[cpu] = tid;
    return true;
}

/* A CPU's first switch tells who ran until then. */
static bool note_first_running(el_scheduler *scheduler) {
    const el_switch *first;
    for (size_t i = 0; (first = el_switches_first(scheduler->switches, &i));)
        if (!note_running(scheduler, first->cpu, first->old_tid))
            return false;
    return true;
}

static etwl_status start(el_scheduler *scheduler, etwl_error *error) {
    const etwl_trace *trace = scheduler->run->trace;
    EL_TRY(el_find_kept_processes(trace, &scheduler->is_kept, error));
    EL_TRY(el_switches_open(trace, "analysing", &scheduler->switches, error));
    const el_switch_facts *facts = el_switches_facts(scheduler->switches);
    scheduler->admits_loss = facts->admits_loss && !scheduler->is_kept;
    scheduler->blind_until_ns = facts->whole_from_ns;
    scheduler->has_stacks = el_trace_count(trace, EL_CLASS(STACK), EL_ANY_NUMBER);
    scheduler->idle = el_owner_at(trace->model, ETWL_NO_ID, EL_IDLE_TID, 0);
    if (!list_threads(scheduler) || (!scheduler->is_kept && !note_first_running(scheduler)))
        return el_fail_memory(error);
    return open_others(scheduler, error);
}

etwl_status el_scheduler_open(el_run *run, el_scheduler_options options, el_scheduler **scheduler,
                              etwl_error *error) {
    el_scheduler *opened = malloc(sizeof *opened);
    if (!opened)
        return el_fail_memory(error);
    *opened = (el_scheduler){.run = run, .options = options, .threads = EL_MAP(thread_state, tid)};
    etwl_status status = start(opened, error);
    if (status == ETWL_OK)
        *scheduler = opened;
    else
        el_scheduler_close(opened);
    return status;
}

void el_scheduler_close(el_scheduler *scheduler) {
    if (!scheduler)
        return;
    el_switches_close(scheduler->switches);
    el_merge_close(scheduler->others);
    el_joiner_close(scheduler->joiner);
    el_map_free(&scheduler->threads);
    free(scheduler->is_kept);
    free(scheduler->is_other);
    free(scheduler->running.items);
    free(scheduler);
}

void el_scheduler_span(const el_scheduler *scheduler, int64_t *from_ns, int64_t *to_ns) {
    const el_switch_facts *facts = el_switches_facts(scheduler->switches);
    bool has_any = facts->first_ns != ETWL_NO_TIME;
    *from_ns = has_any ? facts->first_ns : 0;
    *to_ns = has_any ? facts->last_ns : 0;
}

static etwl_status find_stack(el_scheduler *scheduler, const el_record *record,
                              const el_owner *owner, el_stack *stack, etwl_error *error) {
    *stack = EL_NO_STACK;
    if (!scheduler->has_stacks)
        return ETWL_OK;
    if (!scheduler->joiner) {
        el_record_selection events = {scheduler->is_other, record->time_ns, INT64_MAX};
        EL_TRY(el_joiner_open(scheduler->run->trace, &events, NULL, &scheduler->joiner, error));
    }
    return el_joiner_find(scheduler->joiner, record, owner, stack, error);
}

etwl_status el_scheduler_turn_stack(el_scheduler *scheduler, const el_turn *turn, el_stack *stack,
                                    etwl_error *error) {
    const el_switch *latest = scheduler->latest;
    *stack = EL_NO_STACK;
    if (!scheduler->has_stacks || turn->owner.tid == ETWL_NO_ID)
        return ETWL_OK;
    el_record record = {.time_ns = latest->time_ns,
                        .stamp = latest->stamp,
                        .type = &scheduler->run->trace->survey.types[latest->type_index],
                        .type_index = latest->type_index,
                        .pid = turn->owner.pid,
                        .tid = turn->owner.tid,
                        .cpu = latest->cpu};
    return find_stack(scheduler, &record, &turn->owner, stack, error);
}

etwl_status el_scheduler_sample_stack(el_scheduler *scheduler, const el_record *sample,
                                      const el_owner *owner, el_stack *stack, etwl_error *error) {
    return find_stack(scheduler, sample, owner, stack, error);
}

static el_owner owner_at(const el_scheduler *scheduler, uint32_t tid, int64_t time_ns) {
    return tid == EL_IDLE_TID ? scheduler->idle
                              : el_owner_at(scheduler->run->model, ETWL_NO_ID, tid, time_ns);
}

static bool is_fully_recorded(const el_scheduler *scheduler, const el_owner *owner) {
    return !scheduler->is_kept || (owner->process && scheduler->is_kept[owner->process->index]);
}

/* A second ready event follows when the thread's kernel stack had to be paged in first. */
static bool ends_wait(const thread_state *thread, int64_t time_ns) {
    if (thread->left_ns != ETWL_NO_TIME && el_subtract(thread->left_ns, time_ns) > READY_RACE_NS)
        return false;
    return thread->readied_ns == ETWL_NO_TIME || thread->readied_ns < thread->left_ns;
}

static etwl_status on_ready(el_scheduler *scheduler, const el_record *record, etwl_error *error) {
    if (record->payload.size <= AT_READY_FLAGS)
        return ETWL_OK;
    thread_state *thread = state_of(scheduler, el_load_u32(record->payload.data));
    if (!thread)
        return el_fail_memory(error);
    if (!ends_wait(thread, record->time_ns))
        return ETWL_OK;
    uint32_t tid = record->tid;
    if (tid == ETWL_NO_ID && record->cpu < scheduler->running.count)
        tid = scheduler->running.items[record->cpu];
    el_owner running = el_recall_owner(scheduler->run->model, &scheduler->owners, record->pid, tid,
                                       record->time_ns);
    bool is_in_dpc = record->payload.data[AT_READY_FLAGS] & READIED_IN_DPC;
    thread->readied_ns = record->time_ns;
    thread->readying = (el_readying){is_in_dpc ? NOBODY : running, EL_NO_STACK, true, is_in_dpc};
    if (!scheduler->options.wants_readying_stacks)
        return ETWL_OK;
    return find_stack(scheduler, record, &running, &thread->readying.stack, error);
}

static etwl_status read_others_until(el_scheduler *scheduler, int64_t time_ns, etwl_error *error) {
    const el_record *other = &scheduler->other;
    while (scheduler->others && other->time_ns <= time_ns) {
        EL_TRY(other->type->opcode == EL_OPCODE_READY
                   ? on_ready(scheduler, other, error)
                   : scheduler->options.on_sample(scheduler->run, other, error));
        EL_TRY(read_other(scheduler, error));
    }
    return ETWL_OK;
}

/* `out` is NULL when it is not known. */
static void note_leaving(thread_state *thread, const el_owner *owner, const el_switch *out) {
    thread->owner = *owner;
    thread->left_ns = out ? out->time_ns : ETWL_NO_TIME;
    thread->state = out ? out->old_state : EL_NOT_LOGGED;
    thread->reason = out ? out->old_reason : EL_NOT_LOGGED;
    thread->readied_ns = ETWL_NO_TIME;
}

/* For a thread whose turn began in a gap. */
static bool note_old_thread(el_scheduler *scheduler, const el_switch *out) {
    el_owner owner = owner_at(scheduler, out->old_tid, out->time_ns);
    thread_state *thread = state_of(scheduler, out->old_tid);
    /* At one tick of the clock, its next turn on another CPU may have come first. */
    if (thread && thread->left_ns <= out->time_ns)
        note_leaving(thread, &owner, out);
    return thread;
}

static void time_absence(el_scheduler *scheduler, const thread_state *thread, el_turn *turn) {
    bool has_left = thread->left_ns != ETWL_NO_TIME && thread->left_ns <= turn->start_ns &&
                    thread->owner.thread == turn->owner.thread &&
                    el_leave_of(thread->state) != EL_LEFT_FOR_GOOD;
    if (has_left && thread->left_ns < scheduler->blind_until_ns) {
        scheduler->doubtful_waits++;
        has_left = false;
    }
    int64_t readied_ns = ETWL_NO_TIME;
    if (thread->readied_ns != ETWL_NO_TIME && thread->readied_ns >= scheduler->blind_until_ns) {
        turn->readying = thread->readying;
        readied_ns = has_left ? EL_MAX(thread->readied_ns, thread->left_ns) : thread->readied_ns;
    }
    if (has_left) {
        if (el_leave_of(thread->state) == EL_LEFT_READY)
            readied_ns = thread->left_ns;
        turn->state = thread->state;
        turn->reason = thread->reason;
        turn->wait_ns =
            el_subtract(readied_ns == ETWL_NO_TIME ? turn->start_ns : readied_ns, thread->left_ns);
    }
    if (readied_ns != ETWL_NO_TIME)
        turn->ready_ns = el_subtract(turn->start_ns, readied_ns);
}

/* Member by member: clearing the whole struct first took a tenth of a pass. */
static void start_turn(const el_switch *in, const el_switch *out, el_turn *turn) {
    bool is_idle = in->new_tid == EL_IDLE_TID;
    turn->start_ns = in->time_ns;
    turn->wait_ns = turn->ready_ns = ETWL_NO_TIME;
    turn->run_ns = out ? el_subtract(out->time_ns, in->time_ns) : ETWL_NO_TIME;
    turn->readying = (el_readying){NOBODY};
    turn->cpu = in->cpu;
    turn->priority = in->new_priority;
    turn->state = turn->reason = EL_NOT_LOGGED;
    turn->end_state = out && !is_idle ? out->old_state : EL_NOT_LOGGED;
    turn->idle_state = out && is_idle ? out->idle_state : EL_NOT_LOGGED;
}

/* False when out of memory. */
static bool make_turn(el_scheduler *scheduler, const el_switch *now, const el_switch *next,
                      el_turn *turn) {
    thread_state *thread = NULL;
    if (now->new_tid != EL_IDLE_TID && now->new_tid != ETWL_NO_ID) {
        thread = state_of(scheduler, now->new_tid);
        if (!thread)
            return false;
    }
    bool knows_owner = thread && thread->owner.thread && !thread->is_reused;
    turn->owner = knows_owner ? thread->owner : owner_at(scheduler, now->new_tid, now->time_ns);
    bool is_gap = next && next->follows_gap;
    bool is_recorded = is_fully_recorded(scheduler, &turn->owner);
    const el_switch *out = is_gap || !is_recorded ? NULL : next;
    start_turn(now, out, turn);
    if (thread && is_recorded) {
        time_absence(scheduler, thread, turn);
        note_leaving(thread, &turn->owner, out);
    }
    scheduler->gaps += is_gap;
    if (is_gap && scheduler->admits_loss)
        scheduler->blind_until_ns = EL_MAX(scheduler->blind_until_ns, next->time_ns);
    return note_running(scheduler, now->cpu, is_gap || !is_recorded ? ETWL_NO_ID : now->new_tid);
}

etwl_status el_scheduler_next(el_scheduler *scheduler, el_turn *turn, etwl_error *error) {
    const el_switch *next;
    EL_TRY(el_switches_next(scheduler->switches, &scheduler->latest, &next, error));
    const el_switch *now = scheduler->latest;
    EL_TRY(read_others_until(scheduler, now->time_ns, error));
    if (now->follows_gap && !note_old_thread(scheduler, now))
        return el_fail_memory(error);
    return make_turn(scheduler, now, next, turn) ? ETWL_OK : el_fail_memory(error);
}

bool el_scheduler_open_wait(const el_scheduler *scheduler, size_t *position, el_open_wait *wait) {
    while (*position < scheduler->threads.count) {
        const thread_state *thread = el_map_at(&scheduler->threads, (*position)++);
        if (thread->left_ns == ETWL_NO_TIME || thread->left_ns < scheduler->blind_until_ns ||
            thread->tid == EL_IDLE_TID || el_leave_of(thread->state) != EL_LEFT_WAITING)
            continue;
        *wait = (el_open_wait){thread->owner, thread->left_ns, thread->reason};
        if (is_fully_recorded(scheduler, &wait->owner))
            return true;
    }
    return false;
}

bool el_scheduler_is_trimmed(const el_scheduler *scheduler) {
    return scheduler->is_kept != NULL;
}

void el_scheduler_explain(const el_scheduler *scheduler) {
    const etwl_trace *trace = scheduler->run->trace;
    if (scheduler->admits_loss && el_trace_count(trace, EL_CLASS(THREAD), EL_OPCODE_SWITCH_BATCH))
        el_warn(&trace->host,
                "%s: a lost batch of context switches cannot be told from a long run, so run times "
                "may be too high",
                el_trace_name(trace));
    el_text *notes = scheduler->run->notes;
    if (scheduler->is_kept)
        el_text_add(notes, "The trace was trimmed to the context switches of some processes. Other "
                           "threads, and idle\nCPUs, are not timed.\n");
    else if (scheduler->gaps)
        el_text_format(notes,
                       "Gaps in the record of context switches: %" PRIu64
                       ". The runs that they cut short are not timed.\n",
                       scheduler->gaps);
    if (scheduler->doubtful_waits)
        el_text_format(notes,
                       "Waits that are not timed, as the thread may have run while events were "
                       "lost: %" PRIu64 ".\n",
                       scheduler->doubtful_waits);
}
