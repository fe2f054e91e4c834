/* The supervisor's rounds: what no event announces, such as a stalled or swollen worker, a deadline or a retry. */
#ifndef SERVER_SUPERVISOR_PATROL_H
#define SERVER_SUPERVISOR_PATROL_H

void patrol_start(void);

#endif
