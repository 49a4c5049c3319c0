#include "model/idle.h"

#include <string.h>

#include "base/embed.h"
#include "base/map.h"
#include "base/text.h"

#define PATTERNS_MAX 1000
#define OUTER_LOOP_DEPTH 3

EMBED_TEXT(built_in_idle_rules, "src/model/idle.ini");

struct patterns {
    struct map exact; /* labels, by their own address */
    ARRAY(const char *) wild;
};

struct idle_rules {
    struct patterns threads, frames, plumbing;
    bool anywhere[REASON_COUNT], in_outer_loop[REASON_COUNT];
};

static void release_label(void *label)
{
    shared_release(label);
}

static void patterns_deinit(struct patterns *patterns)
{
    map_clear(&patterns->exact, release_label);
    array_each (pattern, &patterns->wild)
        shared_release(*pattern);
    array_free(&patterns->wild);
}

static bool patterns_add(struct patterns *patterns, const char *text, struct error *error)
{
    AUTO_RELEASE const char *label = label_from(text);
    if (!*text) {
        error_set(error, ERROR_USAGE, "the rule names nothing");
        return error_suggest(error, "put a name after the '='");
    }
    if (patterns->wild.count == PATTERNS_MAX)
        return error_set(error, ERROR_USAGE, "more than %d rules with a '*'", PATTERNS_MAX);
    if (strchr(text, '*'))
        array_push(&patterns->wild, shared_retain(label));
    else if (!map_get(&patterns->exact, (uintptr_t)label))
        map_put(&patterns->exact, (uintptr_t)label, (void *)(uintptr_t)shared_retain(label));
    return true;
}

static bool patterns_match(const struct patterns *patterns, const char *label)
{
    if (!label)
        return false;
    array_each (pattern, &patterns->wild)
        if (text_matches(*pattern, label))
            return true;
    return map_get(&patterns->exact, (uintptr_t)label) != NULL;
}

static bool add_reason(bool *reasons, const char *name, struct error *error)
{
    enum reason reason = reason_from_name(name);
    if (reason <= REASON_RUNNING || reason_is_block(reason)) {
        error_set(error, ERROR_USAGE, "'%s' is no reason to wait", name);
        return error_suggest(error, "use one that htt shows, such as sleep, poll or accept");
    }
    reasons[reason] = true;
    return true;
}

bool idle_rules_add(void *context, const struct setting *setting, struct error *error)
{
    struct idle_rules *rules = context;
    if (strcmp(setting->key, "thread") == 0)
        return patterns_add(&rules->threads, setting->value, error);
    if (strcmp(setting->key, "frame") == 0)
        return patterns_add(&rules->frames, setting->value, error);
    if (strcmp(setting->key, "plumbing") == 0)
        return patterns_add(&rules->plumbing, setting->value, error);
    if (strcmp(setting->key, "reason") == 0)
        return add_reason(rules->anywhere, setting->value, error);
    if (strcmp(setting->key, "outer-loop") == 0)
        return add_reason(rules->in_outer_loop, setting->value, error);
    error_set(error, ERROR_USAGE, "'%s' is no kind of idle rule", setting->key);
    return error_suggest(error, "use thread, frame, reason, outer-loop or plumbing");
}

struct idle_rules *idle_rules_create(void)
{
    struct idle_rules *rules = NEW(struct idle_rules);
    struct error error;
    if (!settings_parse(built_in_idle_rules, "idle.ini", idle_rules_add, rules, &error))
        abort(); /* a fault in the build, which any test shows */
    return rules;
}

void idle_rules_destroy(struct idle_rules *rules)
{
    if (!rules)
        return;
    patterns_deinit(&rules->threads);
    patterns_deinit(&rules->frames);
    patterns_deinit(&rules->plumbing);
    free(rules);
}

/* A worker waits for work close to where its thread starts; a wait within a job lies deeper. */
static bool is_outer_loop(const struct idle_rules *rules, const struct stack *stack)
{
    size_t own_frames = 0;
    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        if (strcmp(frame->name, "main") == 0 || strcmp(frame->name, "__libc_start_main") == 0)
            return false;
        own_frames += frame->kind == FRAME_NATIVE && !frame->inlined &&
                      !patterns_match(&rules->plumbing, frame->module) &&
                      !patterns_match(&rules->plumbing, frame->name);
    }
    return !stack->truncated && own_frames <= OUTER_LOOP_DEPTH;
}

enum idle_match idle_rules_match(const struct idle_rules *rules, const char *name,
                                 enum reason reason, const struct stack *stack)
{
    if (patterns_match(&rules->threads, name))
        return IDLE_BY_NAME;
    bool java = false;
    for (size_t i = 0; stack && i < stack->depth; i++) {
        if (patterns_match(&rules->frames, stack->frames[i]->name))
            return IDLE_BY_NAME;
        java = java || frame_kind_of(stack->frames[i])->managed;
    }
    bool rests_idly = rules->anywhere[reason] ||
                      (rules->in_outer_loop[reason] && stack && is_outer_loop(rules, stack));
    return rests_idly && !java ? IDLE_BY_REST : IDLE_NO_MATCH;
}
