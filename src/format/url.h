/* URLs, through libcurl. The pool owns each result. */
#pragma once

#include "base/text.h"

/* Whether it starts with http:// or https://. */
bool url_is_remote(const char *location);

/* Percent-encodes all but '/' and the characters that are safe anywhere. */
char *url_encode(struct pool *pool, const char *text);
char *url_decode(struct pool *pool, const char *text);

char *url_from_path(struct pool *pool, const char *absolute_path);

/* The path in a file: URL. Anything else comes back as it is. */
char *url_to_path(struct pool *pool, const char *location);

/* Where `link` leads from the page at `base`, without its fragment. NULL when it is malformed. */
char *url_resolve(struct pool *pool, const char *base, const char *link);

/* "host" or "host:port", in lower case. "" when the URL is malformed. */
char *url_authority(struct pool *pool, const char *url);

/* Likewise, without the port. */
char *url_host(struct pool *pool, const char *url);

/* Encodes each '@' inside the credentials, as in an e-mail address: pip allows those, and libcurl
 * does not. The scheme may be absent, as a proxy's can. */
char *url_escape_credentials(struct pool *pool, const char *url);

/* Leaves out the credentials, conda token and query, so that it can be stored. NULL when that
 * cannot be done, as when it is malformed. */
char *url_without_secrets(struct pool *pool, const char *url);

/* Gives `url` the credentials of `base`, if it has none and both have the same scheme and host. */
char *url_inherit_credentials(struct pool *pool, const char *url, const char *base);

/* Hides the credentials, conda token and query of every URL in `text`. */
char *url_redact(struct pool *pool, const char *text);
