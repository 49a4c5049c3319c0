/* jvm_status(): what a Java thread is doing, and whether by choice. */
#include <linux/futex.h>
#include <string.h>

#include "base/clock.h"
#include "runtime/hotspot/parts.h"
#include "runtime/hotspot/unexported.h"

static const char *state_name(uint32_t status)
{
    if (!(status & STATUS_ALIVE))
        return NULL;
    if (status & STATUS_BLOCKED)
        return "BLOCKED";
    if (status & STATUS_UNTIMED)
        return "WAITING";
    return status & STATUS_TIMED ? "TIMED_WAITING" : "RUNNABLE";
}

/* The Reference Handler waits inside the JVM, and so looks just like a thread that is halted. */
static bool waits_for_references(struct jvm *jvm, const struct java_thread *thread)
{
    struct vm *vm = &jvm->vm;
    uint64_t anchor = thread->address + vm->at.thread_anchor;
    uint64_t pc = peek64(&vm->reader, anchor + vm->at.anchor_pc);
    uint64_t fp = peek64(&vm->reader, anchor + vm->at.anchor_fp);
    struct blob blob;
    bool wrapped = code_blob_at(&jvm->code, pc, &blob) && blob.kind == BLOB_NATIVE_WRAPPER;
    const struct method *method =
        methods_at(&jvm->methods, wrapped ? blob_method(vm, &blob)
                                          : peek64(&vm->reader, fp + (uint64_t)SLOT_METHOD * WORD));
    return method &&
           strcmp(method->name, "java.lang.ref.Reference.waitForReferencePendingList") == 0;
}

/* The JVM's own threads wait for work as RUNNABLE too, but they have no Java frames. */
static bool was_running_java(struct jvm *jvm, const struct java_thread *thread)
{
    struct vm *vm = &jvm->vm;
    uint64_t sp = peek64(&vm->reader, thread->address + vm->at.thread_anchor + vm->at.anchor_sp);
    return sp && !waits_for_references(jvm, thread);
}

/*
 * A thread that chose to wait is not halted, though it could not go on just now. One whose timed
 * wait has run out is: its status still says that it sleeps, but its futex has no time limit.
 */
static bool is_halted(struct jvm *jvm, const struct java_thread *thread,
                      const struct syscall_info *call)
{
    struct vm *vm = &jvm->vm;
    struct futex_wait futex;
    if (!syscall_futex(call, &futex))
        return false;
    bool at_barrier =
        halts_on_one_futex(vm->jdk) && futex.operation == FUTEX_WAIT_PRIVATE && futex.value % 2;
    bool overdue = thread->status & STATUS_TIMED && !futex.timed;
    bool runnable = thread->status & STATUS_RUNNABLE;
    if (!(at_barrier || overdue || runnable) || thread_state(vm, thread) == vm->at.state_in_native)
        return false;
    if (at_barrier)
        return true;
    if (runnable && !was_running_java(jvm, thread))
        return false;
    pauses_observe(&jvm->pauses, clock_now());
    return jvm->pauses.latest.paused;
}

static void explain(struct jvm *jvm, struct java_thread *thread, struct java_status *status)
{
    if (thread->status & STATUS_BLOCKED)
        locks_explain_blocked(&jvm->locks, thread, status);
    else if (thread->status & STATUS_PARKED)
        locks_explain_parked(&jvm->locks, thread, status);
    else if (thread->status & STATUS_IN_WAIT)
        status->reason = REASON_OBJECT_WAIT;
    else if (thread->status & STATUS_SLEEPING)
        status->reason = REASON_SLEEP;
}

bool jvm_status(struct jvm *jvm, pid_t tid, const struct syscall_info *call,
                struct java_status *status)
{
    struct java_thread *thread = jvm_begin(jvm, tid);
    if (!thread)
        return false;
    thread_read_status(&jvm->heap, thread);
    *status = (struct java_status){.state = state_name(thread->status), .reason = REASON_UNKNOWN};
    if (call && is_halted(jvm, thread, call))
        status->reason = REASON_JVM_PAUSE;
    else if (call)
        explain(jvm, thread, status);
    if (status->reason != REASON_JAVA_LOCK)
        thread->lock_id = 0;
    return true;
}
