#include "runtime/hotspot/executors.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"

#define FORK_JOIN_POOL "java.util.concurrent.ForkJoinPool"
#define SCHEDULED_POOL "java.util.concurrent.ScheduledThreadPoolExecutor"

/* Thread factories wrap the worker in Runnables of their own. So many objects are looked into. */
#define WRAPPERS_MAX 16

/* A queue that keeps no count is counted, up to this. Past it the length is unknown. */
#define COUNTED_MAX 16384

/* Tomcat's class is in another package, and otherwise alike. */
#define WORKER_CLASS_ENDING ".ThreadPoolExecutor$Worker"

struct pool {
    struct executor figures;
    bool stirred; /* a worker has run since the figures were read */

    /* As the latest count found them. */
    struct java_thread *worker;
    unsigned busy;
};

void executors_deinit(struct executors *executors)
{
    map_clear(&executors->by_object, NULL);
    map_clear(&executors->by_id, free);
}

struct wrappers {
    uint64_t items[WRAPPERS_MAX];
    size_t count;
};

/* The fields of Thread itself lead to its group and its class loader, and never to a worker. */
static void add_wrapped(struct heap *heap, uint64_t object, struct wrappers *wrappers)
{
    for (const struct java_class *class = heap_class_of(heap, object);
         class && !text_starts_with(class->name, "java.lang."); class = class->super)
        array_each (field, class_fields(heap->classes, class)) {
            uint64_t inner = field->type == 'L' && !field->is_static
                                 ? heap_load(heap, object + field->offset)
                                 : 0;
            if (inner && wrappers->count < WRAPPERS_MAX)
                wrappers->items[wrappers->count++] = inner;
        }
}

/* The ThreadPoolExecutor.Worker that a Thread runs, or 0. */
static uint64_t worker_of(struct heap *heap, uint64_t thread)
{
    uint64_t task = heap_follow(heap, thread, THREAD_TASK);
    if (!task)
        task = heap_follow(heap, heap_follow(heap, thread, THREAD_HOLDER), HOLDER_TASK);
    struct wrappers wrappers = {{task ? task : thread}, 1};
    for (size_t i = 0; i < wrappers.count; i++) {
        uint64_t object = wrappers.items[i];
        const struct java_class *class = heap_class_of(heap, object);
        if (class && text_ends_with(class->name, WORKER_CLASS_ENDING))
            return heap_get(heap, object, "thread") == thread ? object : 0;
        add_wrapped(heap, object, &wrappers);
    }
    return 0;
}

struct membership {
    uint64_t pool;
    bool has_task;
};

static struct membership read_membership(struct heap *heap, struct java_thread *thread)
{
    uint64_t object = thread_object(heap, thread);
    uint64_t pool = heap_follow(heap, object, FORK_JOIN_WORKER_POOL);
    /* Between tasks such a worker parks on its pool. */
    if (pool)
        return (struct membership){pool, heap_follow(heap, object, THREAD_BLOCKER) != pool};
    /* A Worker is a lock, which its thread holds while it runs a task. */
    uint64_t worker = worker_of(heap, object);
    return (struct membership){heap_get(heap, worker, "this$0"),
                               heap_number(heap, worker, "state", 0) > 0};
}

/* Counts each pool's busy threads, and forgets the pools that have no thread left. */
static void count_workers(struct executors *executors)
{
    bool some_ended = threads_include_ended(executors->threads);
    map_each (entry, &executors->by_id) {
        struct pool *pool = entry->value;
        pool->worker = NULL;
        pool->busy = 0;
    }
    map_each (entry, &executors->threads->by_tid) {
        struct java_thread *thread = entry->value;
        struct pool *pool = map_get(&executors->by_id, thread->executor);
        if (!pool || (pool->worker && !thread->has_task) ||
            (some_ended && !thread_is_alive(executors->threads->heap, thread)))
            continue;
        pool->worker = thread;
        pool->busy += thread->has_task;
    }
    ARRAY(uint64_t) deserted = {0};
    map_each (entry, &executors->by_id)
        if (!((const struct pool *)entry->value)->worker)
            array_push(&deserted, entry->key);
    array_each (id, &deserted)
        free(map_remove(&executors->by_id, *id));
    array_free(&deserted);
}

/* A worker stays with its pool, so it can say where that has moved to. */
static void locate_pools(struct executors *executors)
{
    struct map located = {0};
    map_clear(&executors->by_object, NULL);
    map_each (entry, &executors->threads->by_tid) {
        struct java_thread *thread = entry->value;
        if (!thread->executor || map_get(&located, thread->executor))
            continue;
        uint64_t object = read_membership(executors->threads->heap, thread).pool;
        if (object) {
            map_put(&executors->by_object, object, (void *)(uintptr_t)thread->executor);
            map_put(&located, thread->executor, thread);
        }
    }
    map_clear(&located, NULL);
}

/* 0 if a collection got in the way. */
static uint64_t id_of(struct executors *executors, uint64_t object, struct heap_watch watch)
{
    struct heap *heap = executors->threads->heap;
    uint64_t epoch = heap_epoch(heap);
    if (epoch != executors->epoch)
        locate_pools(executors);
    executors->epoch = epoch;
    if (!heap_stood_still(heap, watch))
        return 0;
    if (!map_get(&executors->by_object, object))
        map_put(&executors->by_object, object, (void *)(uintptr_t)++executors->last_id);
    return (uintptr_t)map_get(&executors->by_object, object);
}

static void read_worker(struct executors *executors, struct java_thread *thread)
{
    struct heap *heap = executors->threads->heap;
    struct heap_watch watch = heap_watch(heap);
    struct membership membership = read_membership(heap, thread);
    /* A Worker leads back to its thread, so even a collection cannot pass off another for it. */
    if (membership.pool)
        thread->has_task = membership.has_task;
    if (thread->executor || watch.collecting)
        return;
    if (membership.pool)
        thread->executor = id_of(executors, membership.pool, watch);
    else
        thread->in_no_executor = thread_object(heap, thread) && heap_stood_still(heap, watch);
}

void executors_identify(struct executors *executors, struct java_thread *thread,
                        struct thread_identity *identity)
{
    if (!thread->in_no_executor)
        read_worker(executors, thread);
    if (!thread->executor)
        return;
    struct pool *pool = map_get(&executors->by_id, thread->executor);
    if (!pool) {
        pool = NEW(struct pool);
        pool->figures = (struct executor){.id = thread->executor, .max = NAN, .queued = NAN};
        map_put(&executors->by_id, thread->executor, pool);
    }
    pool->stirred = true;
    identity->executor = thread->executor;
    identity->job = thread->has_task ? JOB_INSIDE : JOB_BETWEEN;
}

/* An int, or an AtomicInteger. */
static double read_count(struct heap *heap, uint64_t object, const char *field)
{
    uint64_t atomic = heap_get(heap, object, field);
    int64_t count = heap_number(heap, atomic ? atomic : object, atomic ? "value" : field, -1);
    return count < 0 ? (double)NAN : (double)count;
}

static double count_nothing(struct heap *heap, uint64_t queue, const char *field)
{
    (void)heap, (void)queue, (void)field;
    return 0;
}

/* The list has either tasks or waiting workers, and first some nodes that are done with. */
static double count_transfers(struct heap *heap, uint64_t queue, const char *field)
{
    unsigned tasks = 0;
    uint64_t node = heap_get(heap, queue, field);
    for (unsigned i = 0; node && i < COUNTED_MAX; i++) {
        bool is_task = heap_number(heap, node, "isData", 0);
        uint64_t item = heap_get(heap, node, "item");
        if (!is_task && !item)
            return tasks;
        tasks += is_task && item && item != node;
        uint64_t next = heap_get(heap, node, "next");
        if (next == node) /* it was taken off the list under us */
            return NAN;
        node = next;
    }
    return node ? (double)NAN : tasks;
}

/* A task that is not yet due waits for no thread. The array is a heap, with the earliest on top. */
static double count_due(struct heap *heap, uint64_t queue, const char *field)
{
    uint64_t tasks = heap_get(heap, queue, field);
    int64_t now = clock_now(); /* the clock of System.nanoTime() */
    ARRAY(uint32_t) pending = {0};
    unsigned due = 0;
    array_push(&pending, 0);
    while (pending.count > 0 && due < COUNTED_MAX) {
        uint32_t index = pending.items[--pending.count];
        if (heap_number(heap, heap_element(heap, tasks, index), "time", INT64_MAX) > now)
            continue;
        due++;
        for (uint32_t child = 1; child <= 2 && index < INT32_MAX; child++)
            array_push(&pending, 2 * index + child);
    }
    array_free(&pending);
    return due < COUNTED_MAX ? due : (double)NAN;
}

static const struct {
    const char *class, *field;
    double (*count)(struct heap *heap, uint64_t queue, const char *field);
} queues[] = {
    {"java.util.concurrent.LinkedBlockingQueue", "count", read_count},
    {"java.util.concurrent.LinkedBlockingDeque", "count", read_count},
    {"java.util.concurrent.ArrayBlockingQueue", "count", read_count},
    {"java.util.concurrent.PriorityBlockingQueue", "size", read_count},
    {"java.util.concurrent.SynchronousQueue", NULL, count_nothing},
    {"java.util.concurrent.LinkedTransferQueue", "head", count_transfers},
    {SCHEDULED_POOL "$DelayedWorkQueue", "queue", count_due},
    {"org.elasticsearch.common.util.concurrent.SizeBlockingQueue", "size", read_count},
    {"org.opensearch.common.util.concurrent.SizeBlockingQueue", "size", read_count},
};

static void read_thread_pool(struct heap *heap, uint64_t pool, struct executor *figures)
{
    /* A scheduled pool never grows, whatever its maximum. */
    bool fixed = heap_is_a(heap, pool, SCHEDULED_POOL);
    double max = read_count(heap, pool, fixed ? "corePoolSize" : "maximumPoolSize");
    figures->max = max < INT32_MAX ? MAX(max, 1) : (double)NAN;
    figures->queued = NAN;
    uint64_t queue = heap_get(heap, pool, "workQueue");
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        if (heap_is_a(heap, queue, queues[i].class))
            figures->queued = queues[i].count(heap, queue, queues[i].field);
}

static void read_fork_join_pool(struct heap *heap, uint64_t pool, struct executor *figures)
{
    /* JDK 8 has the parallelism in the low half of `config`, and 9 to 18 in that of `mode`. */
    int64_t packed = heap_number(heap, pool, "mode", heap_number(heap, pool, "config", 0));
    figures->max = (uint16_t)heap_number(heap, pool, "parallelism", packed);
    uint64_t deques = heap_get(heap, pool, "queues");
    if (!deques)
        deques = heap_get(heap, pool, "workQueues");
    uint32_t length = heap_length(heap, deques);
    figures->queued = length && length <= COUNTED_MAX ? 0 : (double)NAN;
    for (uint32_t i = 0; i < MIN(length, COUNTED_MAX); i++) {
        uint64_t deque = heap_element(heap, deques, i);
        uint32_t top = (uint32_t)heap_number(heap, deque, "top", 0);
        int32_t size = (int32_t)(top - (uint32_t)heap_number(heap, deque, "base", 0));
        figures->queued += MAX(size, 0);
    }
}

/* The figures stay as they were if a collection gets in the way. */
static void read_pool(struct heap *heap, struct pool *pool)
{
    struct heap_watch watch = heap_watch(heap);
    struct executor figures = pool->figures;
    uint64_t object = watch.collecting ? 0 : read_membership(heap, pool->worker).pool;
    if (heap_is_a(heap, object, FORK_JOIN_POOL))
        read_fork_join_pool(heap, object, &figures);
    else
        read_thread_pool(heap, object, &figures);
    if (object && heap_stood_still(heap, watch)) {
        pool->figures = figures;
        pool->stirred = false;
    }
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(((const struct executor *)left)->id, ((const struct executor *)right)->id);
}

void executors_describe(struct executors *executors, struct interval *interval)
{
    if (executors->by_id.count > 0)
        count_workers(executors);
    map_each (entry, &executors->by_id) {
        struct pool *pool = entry->value;
        /* A task for a pool at rest would have woken a worker. */
        if (pool->stirred || pool->busy)
            read_pool(executors->threads->heap, pool);
        pool->figures.busy = pool->busy;
        array_push(&interval->executors, pool->figures);
    }
    array_sort(&interval->executors, compare_ids);
}
