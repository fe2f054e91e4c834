/* The supervisor's rounds: what no event announces, such as a stalled or swollen worker, or a refork that is due. */
#ifndef SERVER_SUPERVISOR_PATROL_H
#define SERVER_SUPERVISOR_PATROL_H

void patrol_start(void);

#endif
