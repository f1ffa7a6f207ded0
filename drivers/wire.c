#include "wire.h"

#include "tls_context.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/ioctl.h>

const char wire_hang_up[] = "the server closed the connection";

void wire_reset(Wire *wire, int fd, SSL *tls)
{
    *wire = (Wire){.fd = fd, .tls = tls, .out = g_string_truncate(wire->out, 0)};
}

static bool has_tls_failed(Wire *wire, int reason)
{
    if (reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE)
        return false;
    wire->problem = tls_refusal(wire->tls);
    wire->was_refused = wire->problem;
    if (!wire->problem)
        wire->problem = reason == SSL_ERROR_SSL ? tls_last_error() : wire_hang_up;
    ERR_clear_error();
    return true;
}

static Step finish_sending(Wire *wire)
{
    wire->out->len = wire->sent = 0;
    return STEP_READ;
}

Step wire_flush_tls(Wire *wire)
{
    ERR_clear_error();
    size_t count;
    while (
        SSL_write_ex(wire->tls, wire->out->str + wire->sent, wire->out->len - wire->sent, &count))
        if ((wire->sent += count) == wire->out->len)
            return finish_sending(wire);
    int reason = SSL_get_error(wire->tls, 0);
    if (reason == SSL_ERROR_SYSCALL && SSL_is_init_finished(wire->tls))
        return finish_sending(wire);
    if (has_tls_failed(wire, reason))
        return STEP_FAILED;
    return reason == SSL_ERROR_WANT_READ ? STEP_READ : STEP_WRITE;
}

/* A server that has hung up may have said why, so that failure is left for reading to find. */
Step wire_after_short_send(Wire *wire, ssize_t count)
{
    if (count < 0 && (errno == EPIPE || errno == ECONNRESET))
        return finish_sending(wire);
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
        wire->problem = strerror(errno);
        return STEP_FAILED;
    }
    wire->sent += (size_t)MAX(count, 0);
    return STEP_WRITE;
}

ssize_t wire_read_tls(Wire *wire, void *bytes, size_t room)
{
    /* The socket never signals the bytes that TLS already holds. */
    if (wire->turn == WIRE_NO_READ && !SSL_has_pending(wire->tls))
        return 0;
    wire->turn = WIRE_NO_READ;
    ERR_clear_error();
    size_t count;
    if (SSL_read_ex(wire->tls, bytes, room, &count))
        return (ssize_t)count;
    return has_tls_failed(wire, SSL_get_error(wire->tls, 0)) ? -1 : 0;
}

ssize_t wire_after_empty_read(Wire *wire, ssize_t count)
{
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    wire->problem = count == 0 || errno == ECONNRESET ? wire_hang_up : strerror(errno);
    return -1;
}

bool wire_begin_wait(Wire *wire)
{
    static const struct timeval timeout = {.tv_usec = (suseconds_t)LINK_WAIT_MS * 1000};
    if (G_UNLIKELY(!wire->is_blocking)) {
        if (!wire->tls && !wire->has_timeout)
            wire->has_timeout =
                setsockopt(wire->fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0;
        wire->is_blocking = wire->has_timeout && ioctl(wire->fd, FIONBIO, &(int){0}) == 0;
    }
    wire->turn = wire->is_blocking ? WIRE_WAIT : WIRE_NO_READ;
    return wire->is_blocking;
}

void wire_stop_blocking(Wire *wire)
{
    if (wire->is_blocking)
        ioctl(wire->fd, FIONBIO, &(int){1});
    wire->is_blocking = false;
}
