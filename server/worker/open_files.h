/*
 * A fork shares each open file with its state. This gives the child of the server's fork its own, where sharing would
 * mix up two workers' results:
 *
 * - A file that is open only for reading has one position, which each worker would move under the others.
 * - An epoll instance would go on reporting the parent's sockets, and then every worker's.
 *
 * A file that is open for writing stays shared, because the one position keeps workers from overwriting each other.
 */
#ifndef SERVER_WORKER_OPEN_FILES_H
#define SERVER_WORKER_OPEN_FILES_H

/* Call it after sockets_sever, so that the new epoll instances watch the new sockets. */
void open_files_unshare(void);

#endif
