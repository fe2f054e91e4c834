/*
 * Signals in the mold and the workers. A terminal or a service manager sends them to every process, but the supervisor
 * decides what they mean, so here they do nothing, or at most start a drain. In a process that the application forks
 * or runs, they have their usual effect.
 */
#ifndef SERVER_WORKER_SIGNALS_H
#define SERVER_WORKER_SIGNALS_H

void signals_enter_mold(void);

/* TERM, INT and QUIT will add one to the eventfd. */
void signals_enter_worker(int stop_descriptor);

/* In the mold that a worker has forked. What the application has trapped stays trapped. */
void signals_leave_worker(void);

/* In a child of the application's. What it has not trapped acts as in any Ruby program. */
void signals_leave_server(void);

#endif
