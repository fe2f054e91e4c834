/* The system calls under vm/lib/std/socket.rb, as the functions of Socket::Native. An address is a String that holds a
 * `struct sockaddr`. No call waits for a socket: one that would have to returns nil, and Ruby waits and tries again. */
#ifndef PRONG_VM_EXT_SOCKET_SOCKET_H
#define PRONG_VM_EXT_SOCKET_SOCKET_H

#include <sys/socket.h>

#include "vm/core/io/io.h"

static inline value socket_bytes(const void *bytes, size_t length)
{
    return string_new(bytes, (long)length, ENCODING_BINARY);
}

void socket_initialize(void);
void socket_define_constants(value module);
void socket_define_messages(value native);
void socket_define_names(value native);

#endif
