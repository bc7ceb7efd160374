/* For scripts/audit and the tests: prints what envfix's readers find in an ELF or PE file. */
#include "format/elf.h"
#include "format/fatbin.h"
#include "format/pe.h"
#include "util/json.h"

#include <stdio.h>

static bool describe(struct pool *pool, const char *path, cJSON *result)
{
    struct elf elf;
    struct pe pe;
    section_list sections = {0};
    if (elf_read(pool, path, &elf) && elf_read_sections(pool, path, &sections)) {
        json_put_string(result, "soname", elf.soname);
        json_put_strings(result, "needed", elf.needed);
    } else if (pe_read(pool, path, &pe)) {
        cJSON_AddBoolToObject(result, "x86_64", pe.is_x86_64);
        json_put_strings(result, "needed", pe.imports);
        sections = pe.sections;
    } else {
        return false;
    }

    cJSON *list = cJSON_AddArrayToObject(result, "sections");
    EACH (section, sections) {
        cJSON *item = json_append_object(list);
        json_put_string(item, "name", section->name);
        json_put_count(item, "address", section->address);
        json_put_count(item, "offset", section->offset);
        json_put_count(item, "size", section->size);
    }
    struct gpu_code code;
    if (!fatbin_read(pool, path, sections, &code))
        return false;
    json_put_strings(result, "machine_code", code.machine_code);
    json_put_strings(result, "ptx", code.ptx);
    return true;
}

int main(int argc, char **argv)
{
    SCOPED_POOL(pool);
    cJSON *result = json_new(pool);
    if (argc != 2 || !describe(pool, argv[1], result)) {
        fputs("Give one intact ELF or PE file.\n", stderr);
        return 1;
    }
    fputs(json_print(pool, result, false), stdout);
    return 0;
}
