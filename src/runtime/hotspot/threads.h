/* The JVM's list of Java threads, and what each one's Thread object says. */
#pragma once

#include <sys/types.h>

#include "runtime/hotspot/heap.h"

struct java_thread {
    pid_t tid;
    uint64_t address; /* of the JavaThread */
    uint64_t serial;  /* higher in one that started later */
    uint64_t listed;  /* the last reading of the whole list that had it */

    /* The last good readings. */
    uint64_t object_slot; /* where collectors keep the address of its Thread object */
    const char *name;
    bool daemon;
    uint32_t status;
    uint64_t allocated;
    uint64_t stack_start, stack_end;

    /* For locks.c: the java.util.concurrent lock that it was last seen queueing for. */
    uint64_t lock_id;
};

struct threads {
    struct heap *heap;
    struct map by_tid, by_address;
    uint64_t serial, readings;
};

void threads_deinit(struct threads *threads);

/* A few reads if no thread has started or ended. Some that have ended may stay for a while. */
void threads_refresh(struct threads *threads);

/* Its Thread object, or 0 if that cannot be read just now. */
uint64_t thread_object(struct heap *heap, struct java_thread *thread);

/* The virtual thread that it carries, or 0. */
uint64_t thread_mounted(struct heap *heap, const struct java_thread *thread);

/* These renew the thread's last good readings. */
void thread_read_identity(struct heap *heap, struct java_thread *thread);
void thread_read_status(struct heap *heap, struct java_thread *thread);
void thread_read_allocated(struct vm *vm, struct java_thread *thread);
void thread_read_stack(struct vm *vm, struct java_thread *thread);

/* Whether it is in Java code, in the JVM, in native code...: one of the layout's `state_` rows. */
uint32_t thread_state(struct vm *vm, const struct java_thread *thread);

/* The object of an ObjectMonitor. */
uint64_t monitor_object(struct heap *heap, uint64_t monitor);
