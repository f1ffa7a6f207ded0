/* delay PORT MICROSECONDS
 *
 * A slower network, for kernels without netem: prints a loopback port of its own, and passes each
 * connection on to PORT. Every request is held up for that long. It ends with its parent. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static void relay(int client, const struct sockaddr_in *address, useconds_t delay_us)
{
    struct pollfd ends[] = {{client, POLLIN}, {socket(AF_INET, SOCK_STREAM, 0), POLLIN}};
    if (connect(ends[1].fd, (const struct sockaddr *)address, sizeof *address) != 0)
        return;
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    while (poll(ends, 2, -1) > 0) {
        char bytes[1 << 16];
        int from = ends[0].revents ? 0 : 1;
        ssize_t size = read(ends[from].fd, bytes, sizeof bytes);
        if (from == 0)
            usleep(delay_us);
        if (size <= 0 || write(ends[!from].fd, bytes, (size_t)size) != size)
            return;
    }
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (argc != 3 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        return 1;
    printf("%u\n", ntohs(address.sin_port));
    fflush(stdout);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    address.sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10));
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        if (fork() == 0) {
            relay(client, &address, (useconds_t)strtoul(argv[2], NULL, 10));
            _exit(0);
        }
    }
    return 1;
}
