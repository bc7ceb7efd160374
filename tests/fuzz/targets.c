/* libFuzzer targets for the parsers in src/. FUZZ_TARGET names the one to run. */
#include "base/path.h"
#include "base/unicode.h"
#include "explain/explain.h"
#include "format/bzip2.h"
#include "format/bzip2_block.h"
#include "format/elf.h"
#include "format/fatbin.h"
#include "format/loader_cache.h"
#include "format/package_list.h"
#include "format/pe.h"
#include "format/pip_command.h"
#include "format/poetry.h"
#include "format/requirement.h"
#include "format/requirements_file.h"
#include "format/settings.h"
#include "format/simple_index.h"
#include "format/toml.h"
#include "format/url.h"
#include "install/conda_package.c" // NOLINT(bugprone-suspicious-include): for read_paths
#include "install/placeholder.h"
#include "matrix/plan.h"
#include "project/choose.h"
#include "project/resolve.h"
#include "project/scan.h"
#include "store/unpack.h"
#include "util/file.h"
#include "util/log.h"
#include "verify/cluster.h"

#include <bzlib.h>
#include <stdlib.h>
#include <string.h>

struct input {
    struct pool *pool;
    struct text bytes;
    const char *text;
    struct error *err;
};

static struct pool lasting;
static struct matrix matrix;

static void expect(bool holds)
{
    if (!holds)
        abort();
}

static const char *as_file(struct input in, const char *name)
{
    expect(file_create(name, in.bytes.data, in.bytes.length, false, in.err));
    return name;
}

/* What ours accepts, libbz2 decodes to the same bytes, as far as the first stream goes. */
static void fuzz_bzip2(struct input in)
{
    enum { MOST = 4 << 20 };
    struct text ours = {.pool = in.pool};
    struct bzip2 *reader = bzip2_open(in.pool, as_file(in, "input"), in.err);
    for (size_t length = 1; length;) {
        const void *bytes;
        if (ours.length > MOST || !bzip2_read(reader, &bytes, &length, in.err))
            return;
        text_add_bytes(&ours, bytes, length);
    }
    unsigned length = (unsigned)ours.length + 1;
    char *theirs = pool_alloc(in.pool, length, 1);
    expect(BZ2_bzBuffToBuffDecompress(theirs, &length, in.bytes.data, (unsigned)in.bytes.length, 0,
                                      0) == BZ_OK);
    expect(memcmp(theirs, text_string(&ours), length) == 0);
}

/* No CRC stands in the way here. */
static void fuzz_bzip2_block(struct input in)
{
    static struct bzip2_block block;
    uint8_t *padded = pool_alloc(in.pool, in.bytes.length + BZIP2_PADDING, 1);
    memcpy(padded, in.text, in.bytes.length);
    block.avoids_vectors = in.bytes.length % 2;
    bzip2_block_decode(&block, padded, in.bytes.length, 32);
}

static void fuzz_binary(struct input in)
{
    const char *path = as_file(in, "input");
    struct pe pe;
    section_list sections = {0};
    elf_read(in.pool, path, &(struct elf){0});
    if (!elf_read_sections(in.pool, path, &sections) && pe_read(in.pool, path, &pe))
        sections = pe.sections;
    fatbin_read(in.pool, path, sections, &(struct gpu_code){0});
}

static void fuzz_fatbin(struct input in)
{
    section_list sections = {0};
    LIST_ADD(in.pool, &sections, {".rodata", .size = in.bytes.length});
    LIST_ADD(in.pool, &sections, {".nv_fatbin", .size = in.bytes.length});
    fatbin_read(in.pool, as_file(in, "input"), sections, &(struct gpu_code){0});
}

static void fuzz_loader_cache(struct input in)
{
    const char *path = loader_cache_find(&in.bytes, "libc.so.6");
    expect(!path || path + strlen(path) <= in.text + in.bytes.length);
}

static void fuzz_wheel(struct input in)
{
    struct package package = {"a", "1", SOURCE_PYPI, "a.whl", .unpacked_size = 1 << 20};
    const char *folder = file_make_temporary(in.pool, ".", in.err);
    unpack_archive(&package, as_file(in, "input"), path_join(in.pool, folder, "tree"), in.err);
    expect(fs_list(in.pool, folder).count <= 1);
}

static void fuzz_arriving(struct input in)
{
    const char *file = memmem(in.text, in.bytes.length, ".tar.zst", 8) ? "a.conda" : "a.whl";
    if (*in.text == 'B')
        file = "a.tar.bz2";
    struct package package = {
        "a", "1", SOURCE_PYPI, file, .size = in.bytes.length, .unpacked_size = 1 << 20};
    const char *folder = file_make_temporary(in.pool, ".", in.err);
    struct ring *ring = ring_create(in.pool);
    /* No other thread would make room for more. */
    if (in.bytes.length <= RING_LOOK_BACK_BYTES)
        expect(ring_write(ring, in.text, in.bytes.length));
    ring_close(ring);
    unpack_arriving(&package, ring, path_join(in.pool, folder, "tree"), in.err);
    expect(fs_list(in.pool, folder).count <= 1);
}

static void fuzz_conda_paths(struct input in)
{
    struct strings names = text_split(
        in.pool, *in.text == '{' ? "info/paths.json" : "info/files info/has_prefix", " ");
    struct tree tree = {"."};
    EACH (name, names)
        LIST_ADD(in.pool, &tree.entries, {as_file(in, *name)});
    read_paths(in.pool, &tree, &(conda_path_list){0}, in.err);
    size_t length = in.bytes.length;
    placeholder_replace_binary(&in.bytes, "/place", "/p", in.err);
    expect(in.bytes.length == length);
}

static void fuzz_requirements(struct input in)
{
    requirements_file_read(in.pool, as_file(in, "input"), &(requirement_list){0}, in.err);
    struct dependency dependency = requirement_parse(in.pool, in.text);
    requirement_allows(dependency.specifiers, "1.15.5");
    requirement_is_satisfiable(dependency.specifiers);
    poetry_specifiers(in.pool, in.text);
    poetry_python_marker(in.pool, in.text);
    package_list_parse(in.pool, in.text);
    package_list_parse_conda(in.pool, in.text);
    pip_command_parse(in.pool, in.text);
    requirement_conda_allows(in.text, "10.0");
    requirement_applies(dependency.marker, (struct python_target){"linux-64", "3.7"});
}

static void fuzz_settings(struct input in)
{
    settings_parse_ini(in.pool, in.text, &(setting_list){0}, in.err);
    settings_parse_yaml(in.pool, in.text, &(setting_list){0}, in.err);
}

static void fuzz_toml(struct input in)
{
    struct toml_node root;
    expect(!toml_parse(in.pool, in.text, &root, in.err) || root.type == TOML_TABLE);
}

static void fuzz_addresses(struct input in)
{
    simple_index_find(in.pool, in.text, "a-1.0-*.whl");
    url_redact(in.pool, in.text);
    url_to_path(in.pool, in.text);
    url_resolve(in.pool, "http://mirror.invalid/simple/", in.text);
    url_inherit_credentials(in.pool, in.text, "http://me:secret@mirror.invalid/");
    expect(text_equal(url_decode(in.pool, url_encode(in.pool, in.text)), in.text));
}

static void fuzz_words(struct input in)
{
    const char *confined = path_confine(in.pool, in.text);
    expect(!confined || !strstr(text_format(in.pool, "/%s/", confined), "/../"));
    expect(!strchr(unicode_printable(in.pool, in.text), '\x1b'));
    file_decode_text(in.pool, in.text, in.bytes.length);
    sha256_from_base64(in.pool, in.text);
    spec_parse(in.pool, &matrix, in.text, &(struct spec){0}, in.err);
}

static void fuzz_machine(struct input in)
{
    struct machine machine;
    struct plan_request request = {.spec.release = matrix_release(&matrix, "1.15")};
    if (machine_load(in.pool, as_file(in, "input"), &machine, in.err))
        plan_decide((struct plan_input){
            .pool = in.pool, .matrix = &matrix, .request = &request, .machine = &machine});
    /* report reads the same kind of document, and must give a node or an error for any file. */
    struct cluster cluster;
    bool is_read = cluster_read(in.pool, STRINGS(as_file(in, "input")), &cluster, in.err);
    expect(!is_read || cluster.nodes.count > 0);
}

/* The input is every kind of file at once. */
static void fuzz_project(struct input in)
{
    struct strings names = text_split(in.pool,
                                      "a.py a.ipynb setup.py setup.cfg pyproject.toml "
                                      "requirements.txt environment.yml README.md run.sh Pipfile "
                                      "Pipfile.lock uv.lock cog.yaml deps.txt runtime.txt apt.txt",
                                      " ");
    EACH (name, names)
        as_file(in, path_join(in.pool, "project", *name));
    struct project *project = project_read(in.pool, &matrix, "project", in.err);
    struct machine machine = {.system = {.platform = "linux-64", .avx = true}};
    struct plan_request request = {0};
    struct choice choice = {0};
    expect(project);
    if (!choose_stack(project, &matrix, &machine, &request, &choice, in.err))
        return;
    struct lock lock = {.stack.python = "3.7", .target = {.platform = "linux-64", .python = "3.7"}};
    const char *minor = request.spec.release->minor;
    resolve_dependencies(project,
                         (struct dependency_target){
                             .minor = minor, .era = minor, .day = choice.date.day, .lock = &lock});
}

static void fuzz_log(struct input in)
{
    struct explainer explainer;
    size_t half = in.bytes.length / 2;
    expect(explain_start(in.pool, &matrix, &explainer, in.err));
    scanner_feed(explainer.scanner, in.text, half);
    scanner_feed(explainer.scanner, in.text + half, in.bytes.length - half);
    expect(explain_finish(&explainer, (struct facts){0}, &(struct explanation){0}, in.err));
}

static const struct {
    const char *name;
    void (*run)(struct input);
} targets[] = {
    {"bzip2", fuzz_bzip2},
    {"bzip2-block", fuzz_bzip2_block},
    {"binary", fuzz_binary},
    {"fatbin", fuzz_fatbin},
    {"loader-cache", fuzz_loader_cache},
    {"wheel", fuzz_wheel},
    {"arriving", fuzz_arriving},
    {"conda-paths", fuzz_conda_paths},
    {"requirements", fuzz_requirements},
    {"settings", fuzz_settings},
    {"toml", fuzz_toml},
    {"addresses", fuzz_addresses},
    {"words", fuzz_words},
    {"machine", fuzz_machine},
    {"project", fuzz_project},
    {"log", fuzz_log},
};

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED_POOL(scratch);
    struct error err;
    if (!matrix.releases.count) {
        log_configure(LOG_QUIET, false);
        expect(matrix_load(&lasting, NULL, &matrix, &err));
    }
    struct input in = {scratch, {.pool = scratch}, .err = &err};
    text_add_bytes(&in.bytes, data, size);
    in.text = text_string(&in.bytes);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (text_equal(targets[i].name, getenv("FUZZ_TARGET"))) {
            targets[i].run(in);
            return 0;
        }
    abort();
}
