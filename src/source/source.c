#include "source/port.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/worker.h"

#define QUEUE_LENGTH 4

/* What the two threads share, all under `lock`. */
struct port {
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    int event_bell, request_bell;

    struct event queue[QUEUE_LENGTH];
    size_t first, queued;

    struct request request;
    bool request_is_new, closed;
};

struct source {
    struct port port;
    pthread_t thread;
    void (*work)(struct port *port, void *context, struct error *error);
    void *context;
};

static int bell_create(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static void bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

static void bell_silence(int bell)
{
    eventfd_t rings;
    eventfd_read(bell, &rings);
}

void event_deinit(struct event *event)
{
    shared_replace(&event->round, NULL);
    shared_replace(&event->processes, NULL);
    shared_replace(&event->progress, NULL);
}

static void *run(void *argument)
{
    struct source *source = argument;
    struct event end = {.kind = EVENT_END};
    source->work(&source->port, source->context, &end.error);
    port_deliver(&source->port, &end);
    return NULL;
}

struct source *source_start(void (*work)(struct port *port, void *context, struct error *error),
                            void *context)
{
    struct source *source = NEW(struct source);
    source->work = work;
    source->context = context;
    struct port *port = &source->port;
    pthread_mutex_init(&port->lock, NULL);
    pthread_cond_init(&port->has_room, NULL);
    port->event_bell = bell_create();
    port->request_bell = bell_create();
    if (port->event_bell < 0 || port->request_bell < 0)
        alloc_exhausted("descriptors");
    source->thread = thread_start_without_signals(run, source);
    return source;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    struct port *port = &source->port;
    pthread_mutex_lock(&port->lock);
    port->closed = true;
    bell_ring(port->request_bell);
    pthread_cond_signal(&port->has_room);
    pthread_mutex_unlock(&port->lock);
    pthread_join(source->thread, NULL);

    struct event event;
    while (source_take(source, &event))
        event_deinit(&event);
    close(port->event_bell);
    close(port->request_bell);
    pthread_cond_destroy(&port->has_room);
    pthread_mutex_destroy(&port->lock);
    free(source);
}

void source_request(struct source *source, const struct request *request)
{
    struct port *port = &source->port;
    pthread_mutex_lock(&port->lock);
    port->request = *request;
    port->request_is_new = true;
    bell_ring(port->request_bell);
    pthread_mutex_unlock(&port->lock);
}

int source_fd(const struct source *source)
{
    return source->port.event_bell;
}

bool source_take(struct source *source, struct event *event)
{
    struct port *port = &source->port;
    pthread_mutex_lock(&port->lock);
    bool any = port->queued > 0;
    if (any) {
        *event = port->queue[port->first];
        port->first = (port->first + 1) % QUEUE_LENGTH;
        if (--port->queued == 0)
            bell_silence(port->event_bell);
        pthread_cond_signal(&port->has_room);
    }
    pthread_mutex_unlock(&port->lock);
    return any;
}

int port_fd(const struct port *port)
{
    return port->request_bell;
}

enum port_news port_check(struct port *port, struct request *request)
{
    enum port_news news = PORT_QUIET;
    pthread_mutex_lock(&port->lock);
    if (port->closed) {
        news = PORT_CLOSED;
    } else if (port->request_is_new) {
        news = PORT_REQUEST;
        *request = port->request;
        port->request_is_new = false;
        bell_silence(port->request_bell);
    }
    pthread_mutex_unlock(&port->lock);
    return news;
}

bool port_is_closed(struct port *port)
{
    pthread_mutex_lock(&port->lock);
    bool closed = port->closed;
    pthread_mutex_unlock(&port->lock);
    return closed;
}

enum port_news port_wait(struct port *port, int64_t deadline, struct request *request)
{
    enum port_news news;
    do {
        struct pollfd bell = {.fd = port->request_bell, .events = POLLIN};
        clock_poll_until(&bell, 1, deadline);
        news = port_check(port, request);
    } while (news == PORT_QUIET && clock_now() < deadline);
    return news;
}

bool port_deliver(struct port *port, struct event *event)
{
    pthread_mutex_lock(&port->lock);
    while (port->queued == QUEUE_LENGTH && !port->closed)
        pthread_cond_wait(&port->has_room, &port->lock);
    bool open = !port->closed;
    if (open) {
        port->queue[(port->first + port->queued++) % QUEUE_LENGTH] = *event;
        bell_ring(port->event_bell);
    }
    pthread_mutex_unlock(&port->lock);
    if (!open)
        event_deinit(event);
    return open;
}
