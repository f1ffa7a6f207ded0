#include "engine/reactor.h"

#include "base/clock.h"
#include "driver.h"

#include <event2/event.h>
#include <event2/event_struct.h>
#include <sys/timerfd.h>
#include <unistd.h>

struct Reactor {
    struct event_base *base;
    int timer_fd; /* of the standing alarm */
};

struct Watch {
    struct event event;
    struct event_base *base;
    WatchCallback callback;
    void *data;
    int timer_fd; /* -1 but for the standing alarm */
};

Reactor *reactor_new(bool precise)
{
    /* A cached time would be stale by the length of a turn, and alarms set from it would ring
     * early. The environment is ignored so that it cannot change what is measured. */
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV |
                                      EVENT_BASE_FLAG_NO_CACHE_TIME |
                                      (precise ? EVENT_BASE_FLAG_PRECISE_TIMER : 0));
    Reactor reactor = {.timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
    if (reactor.timer_fd >= 0 && !(reactor.base = event_base_new_with_config(config)))
        close(reactor.timer_fd);
    event_config_free(config);
    return reactor.base ? g_memdup2(&reactor, sizeof reactor) : NULL;
}

void reactor_free(Reactor *reactor)
{
    event_base_free(reactor->base);
    close(reactor->timer_fd);
    g_free(reactor);
}

void reactor_run(Reactor *reactor)
{
    event_base_dispatch(reactor->base);
}

void reactor_stop(Reactor *reactor)
{
    event_base_loopbreak(reactor->base);
}

uint64_t reactor_now_ns(void)
{
    return clock_now_ns();
}

uint64_t reactor_cpu_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void on_event(evutil_socket_t fd, short what, void *data)
{
    (void)fd;
    const Watch *watch = data;
    watch->callback(watch->data,
                    (what & EV_READ ? READY_READ : 0U) | (what & EV_WRITE ? READY_WRITE : 0U));
}

Watch *watch_new(Reactor *reactor, WatchCallback callback, void *data)
{
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.base = reactor->base, .callback = callback, .data = data, .timer_fd = -1};
    event_assign(&watch->event, watch->base, -1, 0, on_event, watch);
    return watch;
}

Watch *watch_new_standing(Reactor *reactor, WatchCallback callback, void *data)
{
    Watch *watch = watch_new(reactor, callback, data);
    watch->timer_fd = reactor->timer_fd;
    event_assign(&watch->event, watch->base, watch->timer_fd, EV_READ, on_event, watch);
    return watch;
}

void watch_free(Watch *watch)
{
    watch_cancel(watch);
    g_free(watch);
}

void watch_socket(Watch *watch, int fd, unsigned ready)
{
    int what =
        EV_PERSIST | (ready & READY_READ ? EV_READ : 0) | (ready & READY_WRITE ? EV_WRITE : 0);
    watch_cancel(watch);
    event_assign(&watch->event, watch->base, fd, (short)what, on_event, watch);
    event_add(&watch->event, NULL);
}

void watch_alarm(Watch *watch, uint64_t at_ns)
{
    if (watch->timer_fd >= 0) {
        /* Setting it also clears its last ring. */
        struct itimerspec at = {.it_value = {(time_t)(at_ns / NS_PER_S), (long)(at_ns % NS_PER_S)}};
        timerfd_settime(watch->timer_fd, TFD_TIMER_ABSTIME, &at, NULL);
        event_add(&watch->event, NULL);
        return;
    }
    uint64_t now_ns = clock_now_ns();
    uint64_t wait_us = at_ns > now_ns ? (at_ns - now_ns) / NS_PER_US + 1 : 0;
    struct timeval wait = {(time_t)(wait_us / G_USEC_PER_SEC),
                           (suseconds_t)(wait_us % G_USEC_PER_SEC)};
    event_add(&watch->event, &wait);
}

void watch_cancel(Watch *watch)
{
    event_del(&watch->event);
}
