/* For a program that loads the system's libraries, which may be updated after it is compiled. */
#include "cli/linked.h"

#define PCRE2_CODE_UNIT_WIDTH 8

#include <archive.h>
#include <cjson/cJSON.h>
#include <curl/curl.h>
#include <lz4.h>
#include <openssl/crypto.h>
#include <pcre2.h>
#include <string.h>
#include <utf8proc.h>
#include <yaml.h>
#include <zstd.h>

/* Some versions go on with a date. NULL is a library that libarchive was built without. */
static void add(struct text *lines, const char *name, const char *version)
{
    if (version)
        text_addf(lines, "  %s %.*s\n", name, (int)strcspn(version, ", "), version);
}

const char *linked_versions(struct pool *pool)
{
    char pcre2[64] = "";
    pcre2_config(PCRE2_CONFIG_VERSION, pcre2);
    struct text lines = {.pool = pool};
    text_add(&lines, "Linked with the system's libraries:\n");
    add(&lines, "curl", curl_version_info(CURLVERSION_NOW)->version);
    add(&lines, "libarchive", text_after(archive_version_string(), "libarchive "));
    add(&lines, "zlib", archive_zlib_version());
    add(&lines, "bzip2", archive_bzlib_version());
    add(&lines, "xz", archive_liblzma_version());
    add(&lines, "zstd", ZSTD_versionString());
    add(&lines, "lz4", LZ4_versionString());
    add(&lines, "cjson", cJSON_Version());
    add(&lines, "libyaml", yaml_get_version_string());
    add(&lines, "pcre2", pcre2);
    add(&lines, "utf8proc", utf8proc_version());
    add(&lines, "openssl", text_after(OpenSSL_version(OPENSSL_VERSION), "OpenSSL "));
    /* These cannot be asked at run time. */
    if (*ISAL_VERSION)
        text_add(&lines, "  isa-l " ISAL_VERSION " (when compiled)\n");
    text_add(&lines, "  toml++ " TOML_VERSION " (when compiled)\n");
    return lines.data;
}

const char *linked_notices(void)
{
    return "This program was compiled against the system's libraries, which `envfix --version`\n"
           "lists. Their terms come with their packages. It holds code from the headers of one,\n"
           "toml++, whose notice must go with any copy that you pass on.\n";
}
