#include "cli/sources.h"

#include "source/live/live.h"

bool sources_check(const struct source_settings *settings, struct error *error)
{
    if (settings->record || settings->replay || settings->when || settings->hosts)
        return error_set(error, ERROR_UNSUPPORTED, "this build has only the live source");
    return true;
}

struct source *sources_open(const struct source_settings *settings, struct error *error)
{
    return sources_check(settings, error) ? live_source_start(settings->rules) : NULL;
}

bool sources_serve(__attribute__((unused)) const struct idle_rules *rules, struct error *error)
{
    return error_set(error, ERROR_UNSUPPORTED, "this build has only the live source");
}
