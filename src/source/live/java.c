#include "source/live/java.h"

#include "base/clock.h"

static void meet_jvm(struct subject *subject)
{
    AUTO_RELEASE struct interval *baseline = interval_create();
    jvm_describe(subject->jvm, clock_now(), baseline);
    array_each (tracker, &subject->census.all) {
        tracker_unsettle(*tracker);
        (*tracker)->judged_place = 0;
    }
}

void java_refresh(struct subject *subject, bool code_changed)
{
    if (subject->jvm) {
        jvm_refresh(subject->jvm);
        return;
    }
    if (!subject->space || !subject->sees_memory || !(code_changed || subject->jvm_is_starting))
        return;
    struct error error = {0};
    subject->jvm =
        jvm_open(&subject->process.live.memory, address_space_maps(subject->space), &error);
    subject->jvm_is_starting = !subject->jvm && error.kind == ERROR_FAILED;
    AUTO_FREE char *why = error_describe(&error);
    bool unreadable = !subject->jvm && error.kind == ERROR_UNSUPPORTED;
    shared_replace(&subject->jvm_note, unreadable ? label_from(why) : NULL);
    if (subject->jvm)
        meet_jvm(subject);
}

void java_close(struct subject *subject)
{
    jvm_close(subject->jvm);
    subject->jvm = NULL;
    subject->jvm_is_starting = false;
    shared_replace(&subject->jvm_note, NULL);
}

void java_identify(struct subject *subject, struct tracker *tracker)
{
    struct java_identity identity = {0};
    tracker->java = subject->jvm && jvm_identify(subject->jvm, tracker->inner_tid, &identity);
    if (identity.name) {
        shared_replace(&tracker->name, identity.name);
        tracker->daemon = identity.daemon;
    }
}

bool java_look(struct subject *subject, struct tracker *tracker, struct wait *lock)
{
    struct sighting *seen = &tracker->seen;
    struct java_status status = {0};
    if (!subject->jvm ||
        !jvm_status(subject->jvm, tracker->inner_tid, seen->has_rest ? &seen->call : NULL, &status))
        return false;
    AUTO_RELEASE const char *lock_name = status.lock_name;
    seen->java_state = status.state;
    if (!seen->has_rest || status.reason == REASON_UNKNOWN)
        return false;
    seen->reason = status.reason;
    if (reason_is_lock(status.reason)) {
        lock->id = status.lock_id;
        lock->name = shared_retain(lock_name);
        lock->peer.tid = census_outer_tid(&subject->census, status.lock_holder);
    }
    return true;
}

double java_take_allocated(struct subject *subject, struct tracker *tracker)
{
    uint64_t total;
    if (!subject->jvm || !jvm_allocated(subject->jvm, tracker->inner_tid, &total))
        return NAN;
    /* A thread that detaches from the JVM and attaches again starts from zero. */
    uint64_t before = total >= tracker->allocated ? tracker->allocated : 0;
    double bytes = tracker->knows_allocated ? (double)(total - before) : (double)NAN;
    tracker->allocated = total;
    tracker->knows_allocated = true;
    return bytes;
}

void java_describe(struct subject *subject, int64_t now, struct interval *interval)
{
    if (!subject->jvm)
        return;
    struct jvm_figures *jvm = &interval->jvm;
    jvm_describe(subject->jvm, now, interval);
    jvm->pause_held_up_by = census_outer_tid(&subject->census, jvm->pause_held_up_by);
    jvm->pause = figure_rounded(jvm->pause);
    jvm->last_pause_ms = figure_rounded(jvm->last_pause_ms);
    jvm->pausing_ms = figure_rounded(jvm->pausing_ms);
    jvm->classes_per_s = figure_rounded(jvm->classes_per_s);
}
