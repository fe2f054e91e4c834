/* Status codes and their reason phrases. */
#ifndef SERVER_HTTP_STATUS_H
#define SERVER_HTTP_STATUS_H

/* Empty for a code that has no registered phrase. */
const char *http_status_phrase(int status);

#endif
