/* The bytes of a connection, with or without TLS, for a driver that does its own sending and
 * receiving. The socket and the TLS session stay their owner's. */
#pragma once

#include "driver.h"

#include <openssl/ssl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One TLS record fits. */
enum { WIRE_READ_BYTES = 16 << 10 };

/* What the next wire_read() may do. One read for each report of the loop saves the read that would
 * find nothing, and keeps a long result from starving the loop's other links. */
typedef enum { WIRE_NO_READ, WIRE_READ, WIRE_WAIT } WireTurn;

typedef struct {
    int fd;
    WireTurn turn;
    SSL *tls;     /* or NULL */
    GString *out; /* not yet sent, from `sent` on */
    size_t sent;
    bool is_blocking;
    bool has_timeout;
    bool was_refused;    /* the problem is a certificate, or another refusal of TLS */
    const char *problem; /* why the connection is of no more use, or NULL */
} Wire;

/* The `problem` of a wire whose server has closed or reset the connection. */
extern const char wire_hang_up[];

/* Begins a new connection. `out` is made once, by the owner. */
void wire_reset(Wire *wire, int fd, SSL *tls);

/* Returns the end of `out`, with room for that many bytes. wire_commit() takes the new end. */
static inline uint8_t *wire_reserve(GString *out, size_t bytes)
{
    size_t length = out->len;
    if (G_UNLIKELY(length + bytes >= out->allocated_len))
        g_string_truncate(g_string_set_size(out, length + bytes), length);
    return (uint8_t *)out->str + length;
}

/* As mempcpy(), which a compiler does not inline in standard C. */
static inline uint8_t *wire_put(uint8_t *to, const void *bytes, size_t count)
{
    memcpy(to, bytes, count);
    return to + count;
}

static inline void wire_commit(GString *out, const uint8_t *end)
{
    out->len = (size_t)(end - (uint8_t *)out->str);
}

/* The parts of the next two that are not inline: TLS, and a system call that fell short. */
Step wire_flush_tls(Wire *wire);
Step wire_after_short_send(Wire *wire, ssize_t count);
ssize_t wire_read_tls(Wire *wire, void *bytes, size_t room);
ssize_t wire_after_empty_read(Wire *wire, ssize_t count);

/* Sends what it can. STEP_WRITE if the socket takes no more, STEP_FAILED after setting `problem`,
 * and otherwise STEP_READ.
 *
 * This and wire_read() use syscall(). With several threads, libc's send() and recv() spend two
 * atomic operations each on cancellation, which loadline never uses. */
static inline Step wire_flush(Wire *wire)
{
    size_t left = wire->out->len - wire->sent;
    if (left == 0)
        return STEP_READ;
    if (G_UNLIKELY(wire->tls))
        return wire_flush_tls(wire);
    ssize_t count = syscall(SYS_sendto, (long)wire->fd, wire->out->str + wire->sent, left,
                            (long)(MSG_NOSIGNAL | MSG_DONTWAIT), NULL, 0L);
    if (G_UNLIKELY(count != (ssize_t)left))
        return wire_after_short_send(wire, count);
    wire->out->len = wire->sent = 0;
    return STEP_READ;
}

/* The number of bytes read, 0 if there are none yet, or -1 after setting `problem`. */
static inline ssize_t wire_read(Wire *wire, void *bytes, size_t room)
{
    if (G_UNLIKELY(wire->tls))
        return wire_read_tls(wire, bytes, room);
    if (wire->turn == WIRE_NO_READ)
        return 0;
    long flags = wire->turn == WIRE_WAIT ? 0 : MSG_DONTWAIT;
    wire->turn = WIRE_NO_READ;
    ssize_t count = syscall(SYS_recvfrom, (long)wire->fd, bytes, room, flags, NULL, NULL);
    return G_LIKELY(count > 0) ? count : wire_after_empty_read(wire, count);
}

/* Has the next wire_read() wait up to LINK_WAIT_MS. False under TLS, whose writes would block. */
bool wire_begin_wait(Wire *wire);

/* Makes the socket non-blocking again, for a library that is about to use it. */
void wire_stop_blocking(Wire *wire);
