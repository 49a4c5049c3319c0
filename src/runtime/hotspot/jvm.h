/*
 * A HotSpot JVM, read from outside through the tables that libjvm exports. Nothing here stops,
 * signals or writes to it, and every word read is untrusted.
 *
 * Thread ids are the JVM's own, which in a container differ from those in htt's /proc.
 */
#pragma once

#include "runtime/runtime.h"

struct jvm;

/*
 * `memory` must outlive the result; `maps` need not. On failure the error's kind says what next:
 *   ERROR_GONE         no JVM is loaded or created: try again when the mappings change
 *   ERROR_FAILED       it is still starting: try again soon
 *   ERROR_UNSUPPORTED  htt cannot read this one; the error is worded as a note for the user
 */
struct jvm *jvm_open(const struct memory *memory, const struct maps *maps, struct error *error);
void jvm_close(struct jvm *jvm);

/*
 * Catches up with threads that started or ended, and drops what the JVM may have unloaded. Call it
 * at each interval's start and end, and when a thread is new. Cheap when nothing changed.
 */
void jvm_refresh(struct jvm *jvm);

/* Notes whether a pause is going on. Call it at each sampling instant; it costs a read or two. */
void jvm_observe(struct jvm *jvm, int64_t now);

/*
 * Fills in `interval->jvm` for the time since the previous call, and adds notes on what this JVM
 * does not tell. The first call only sets the baseline.
 */
void jvm_describe(struct jvm *jvm, int64_t now, struct interval *interval);

/* False if it is no Java thread: GC workers and the VM thread are not. */
bool jvm_thread_identity(struct jvm *jvm, pid_t tid, struct thread_identity *identity);

/* Bytes allocated since the thread started, or attached itself. It never steps back. */
bool jvm_allocated(struct jvm *jvm, pid_t tid, uint64_t *bytes);

/* What a Java thread is doing now, or false if it is none. `call` is NULL if it is running. */
bool jvm_thread_status(struct jvm *jvm, pid_t tid, const struct syscall_info *call,
                       struct thread_status *status);

/* Says that a wait has lasted, so that jvm_thread_status() searches for its name and its peer. */
void jvm_resolve_wait(struct jvm *jvm, pid_t tid, struct wait *wait);

/* The end of a Java thread's stack, so that a copy can take no more than that; 0 if unknown. */
uint64_t jvm_stack_end(struct jvm *jvm, pid_t tid);

/*
 * Adds a thread's whole stack to `builder`: native frames on top, by way of `unwinder`, then Java
 * frames. Walk a capture within a second, before the code that it refers to can be replaced.
 *
 * For a capture at rest it also reads the thread's anchor, so the caller must check afterwards that
 * the thread has still not run. False, with nothing added, if it is no Java thread.
 */
bool jvm_walk(struct jvm *jvm, pid_t tid, const struct capture *capture, struct unwinder *unwinder,
              struct stack_builder *builder);

bool jvm_dump_details(struct jvm *jvm, pid_t tid, struct dump_details *details);
