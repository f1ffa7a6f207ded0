/* Connector/C reaches its sockets through a plugin's table of functions. Ours wraps some of them:
 *
 * - The library tries a recv straight after each send, which nearly always finds nothing. Here a
 *   socket is read only once it has been reported readable.
 * - It would look up the name that the certificate must bear, and then leave the socket blocking
 *   for the TLS handshake. Here it connects to the resolved address, and never blocks.
 * - Unless it is to check the host's name, it logs in without TLS when the server offers none.
 *   Here that fails before a byte is sent. */
#pragma once

#include "mysql/link.h"

/* Before any connection is made. False with a version of the library whose table is not known. */
bool mysql_transport_install(void);

/* Whether the library has already read the whole of the next row, or of the rows' end. Its plain
 * fetch then cannot block, which saves the coroutine that it would start for each row. */
bool mysql_transport_holds_row(const MysqlLink *link);
