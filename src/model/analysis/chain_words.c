#include "model/analysis/chain_words.h"

#include <string.h>

#include "base/text.h"
#include "model/analysis/doing.h"
#include "model/analysis/format.h"
#include "model/analysis/wait_graph.h"

/* Of a longer chain, so many links are told from its start, and then its end. */
#define LINKS_TOLD 4

static bool has_peer(const struct wait *wait)
{
    return wait->peer.pid || wait->peer.tid || wait->peer.name || wait->peer.state != PEER_PLAIN;
}

bool wait_is_worth_telling(const struct wait *wait)
{
    return wait->kind != WAIT_NONE && (wait->kind == WAIT_LOCK || wait->name || has_peer(wait));
}

/* "socket 127.0.0.1:5432 (read)", "a full pipe (write)", "a child". */
static char *format_object(const struct wait *wait)
{
    const char *kind = wait_kind_names[wait->kind];
    const char *how = reason_name(wait->reason);
    if (wait->kind == WAIT_LOCK)
        return format_lock(wait);
    if (wait->kind == WAIT_CONDITION || wait->kind == WAIT_OTHER)
        return text_format("%s (%s)", wait->name ? wait->name : "a wake-up", how);
    if (!wait->name)
        return text_format("a %s (%s)", kind, how);
    if (wait->kind == WAIT_PIPE)
        return text_format("a pipe (%s; %s)", wait->name, how);
    if (wait->kind == WAIT_SOCKET &&
        (text_ends_with(wait->name, " descriptor") || text_ends_with(wait->name, " descriptors")))
        return text_format("%s (%s)", wait->name, how);
    return text_format("%s %s (%s)", kind, wait->name, how);
}

static char *format_object_and_peer(const struct interval *interval, const struct wait *wait)
{
    const struct wait_peer *peer = &wait->peer;
    AUTO_FREE char *object = format_object(wait);
    AUTO_FREE char *who = format_holder(interval, wait);
    if (wait->kind == WAIT_LOCK)
        return text_format("%s, held by %s", object, who);
    if (!peer->pid && !peer->tid)
        return text_format("%s%s", object,
                           peer->state == PEER_DENIED ? "; htt lacks the right to see the other end"
                                                      : "");
    if (wait->kind == WAIT_THREAD || wait->kind == WAIT_CHILD)
        return text_format("%s%s (%s)", wait->kind == WAIT_CHILD ? "its child, " : "", who,
                           reason_name(wait->reason));
    if (peer->state == PEER_NOT_ACCEPTED)
        return text_format("%s, not yet accepted by %s", object, who);
    if (peer->others)
        return text_format("%s; %u more hold the other end, beside %s", object, peer->others, who);
    return text_format("%s; at the other end is %s", object, who);
}

char *format_waiting(const struct interval *interval, const struct wait *wait)
{
    AUTO_FREE char *what = format_object_and_peer(interval, wait);
    AUTO_FREE char *text = wait->since_ms ? text_format("has waited %s for %s",
                                                        format_wait_age(interval, wait).text, what)
                                          : text_format("waits for %s", what);
    return text_printable(text);
}

/* NULL where nothing is known. */
static char *format_link(const struct interval *interval, const struct wait_link *link)
{
    const struct peer_process *process = link->process;
    if (has_peer(&link->wait) || (process && wait_is_worth_telling(&link->wait))) {
        AUTO_FREE char *waiting = format_waiting(interval, &link->wait);
        const struct frame *frame = link->thread ? thread_telling_frame(link->thread) : NULL;
        AUTO_FREE char *function = frame ? format_frame_briefly(frame) : NULL;
        return function ? text_format("which, in %s, %s", function, waiting)
                        : text_format("which %s", waiting);
    }
    if (link->thread) {
        AUTO_FREE char *doing = thread_doing(interval, link->thread);
        return text_format("which is at: %s", doing);
    }
    if (!process)
        return NULL;
    if (process->denied)
        return text_copy("which htt lacks the right to look at");
    if (process->threads > 1)
        return text_format("which has %u threads", process->threads);
    if (process->reason == REASON_UNKNOWN)
        return NULL;
    return text_format("which is at: %s", reason_name(process->reason));
}

chain_words format_chain(const struct interval *interval, const struct thread *thread)
{
    chain_words words = {0};
    wait_chain chain = wait_chain_from(interval, thread);
    for (size_t i = 1; i < chain.count; i++) {
        if (i > LINKS_TOLD && i + 3 < chain.count) {
            array_push(&words,
                       text_format("and so on through %zu more, to one", chain.count - 2 - i));
            i = chain.count - 2;
        }
        char *line = format_link(interval, &chain.items[i]);
        if (line)
            array_push(&words, line);
    }
    array_free(&chain);
    return words;
}

void chain_words_free(chain_words *words)
{
    array_each (line, words)
        free(*line);
    array_free(words);
}
