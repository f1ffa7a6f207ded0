/* A server as other tools name it, in separate options, made into one of our URLs. */
#pragma once

#include "base/flags.h"

typedef struct {
    const char *scheme;
    const char *user; /* this and the next two may be NULL */
    const char *password;
    const char *database;
    const char *hosts; /* this and the next are lists: each host is taken with each port */
    const char *ports;
    json_t *options; /* the URL's, `socket` among them */
} Address;

char *address_url(const Address *address);

/* Where MySQL's clients look for a socket when the host is localhost. */
const char *address_mysql_socket(void);
