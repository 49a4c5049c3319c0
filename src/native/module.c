#include "native/module.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "native/demangle.h"
#include "target/files.h"

#define HEADERS_SIZE 1024 /* linkers put the build ID within this */
#define SEGMENTS_MAX 64
#define VDSO_MAX (1024 * 1024)

/* The one form of .eh_frame_hdr that linkers write. */
struct table_header {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t eh_frame;
    uint32_t count;
};

static uint64_t fingerprint_in_memory(const struct memory *memory, uint64_t address)
{
    unsigned char headers[HEADERS_SIZE];
    return hash_bytes(headers, memory->read(memory, address, headers, sizeof headers));
}

static uint64_t fingerprint_in_file(int fd)
{
    unsigned char headers[HEADERS_SIZE];
    ssize_t got = pread(fd, headers, sizeof headers, 0);
    return hash_bytes(headers, (size_t)MAX(got, 0));
}

/* The vdso has no file, but its one mapping is a whole ELF image. */
static int copy_to_file(const struct memory *memory, const struct mapping *mapping)
{
    size_t size = MIN(mapping->end - mapping->start, VDSO_MAX);
    AUTO_FREE void *image = alloc_zeroed(size, 1);
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd < 0 || (memory_read(memory, mapping->start, image, size) && write(fd, image, size) > 0))
        return fd;
    close(fd);
    return -1;
}

static void open_files(struct module *module, const struct module_access *access)
{
    if (module->files_tried)
        return;
    module->files_tried = true;
    int fd = *module->first.path == '/' ? files_open_mapped(access->process, &module->first)
                                        : copy_to_file(access->memory, &module->first);
    if (!elf_file_open(&module->file, fd))
        return;
    if (fingerprint_in_file(fd) != module->fingerprint) {
        elf_file_close(&module->file); /* replaced since it was loaded: its names would be wrong */
        return;
    }
    GElf_Shdr unused;
    if (!elf_file_section(&module->file, ".debug_line", &unused))
        elf_file_open_debug(&module->file, access->process, module->first.path,
                            &module->debug_file);
    module->symbols = symbols_load(&module->debug_file);
    if (!module->symbols)
        module->symbols = symbols_load(&module->file);
}

static void use_linkers_table(struct module *module, const struct memory *memory, uint64_t address)
{
    struct table_header header;
    if (memory_read(memory, address, &header, sizeof header) && header.version == 1 &&
        header.count_encoding == DW_EH_PE_udata4 &&
        header.table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4)) {
        module->table_base = address;
        module->table_address = address + sizeof header;
        module->table_entries = header.count;
    }
}

static void build_own_table(struct module *module, const struct module_access *access)
{
    open_files(module, access);
    GElf_Shdr section;
    if (!elf_file_section(&module->file, ".eh_frame", &section))
        return;
    AUTO_FREE unsigned char *copy = alloc_zeroed(section.sh_size, 1);
    module->table_base = module->bias + section.sh_addr;
    size_t size = access->memory->read(access->memory, module->table_base, copy, section.sh_size);
    module->own_table = eh_frame_index(copy, size);
    module->table_entries = module->own_table.count;
}

/* patchelf, which conda and Nix use, moves the segment table to the end of the file. */
static size_t read_segments(const struct module_access *access, const struct mapping *first,
                            Elf64_Phdr *segments)
{
    Elf64_Ehdr header;
    bool sound = memory_read(access->memory, first->start, &header, sizeof header) &&
                 memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                 header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_phnum <= SEGMENTS_MAX &&
                 memory_read(access->memory, maps_address_of(access->maps, first, header.e_phoff),
                             segments, header.e_phnum * sizeof *segments);
    return sound ? header.e_phnum : 0;
}

struct module *module_create(const struct module_access *access, const struct mapping *first)
{
    Elf64_Phdr segments[SEGMENTS_MAX];
    size_t count = read_segments(access, first, segments);
    if (!count)
        return NULL;
    struct module *module = NEW(struct module);
    module->first = *first;
    module->first.path = label_from(first->path);
    module->fingerprint = fingerprint_in_memory(access->memory, first->start);

    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (!module->end)
            module->bias = first->start - (segment->p_vaddr - segment->p_offset);
        module->end = MAX(module->end, module->bias + segment->p_vaddr + segment->p_memsz);
    }
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_GNU_EH_FRAME)
            use_linkers_table(module, access->memory, module->bias + segment->p_vaddr);
    if (!module->table_address)
        build_own_table(module, access);
    return module;
}

void module_destroy(struct module *module)
{
    lines_destroy(module->lines);
    symbols_destroy(module->symbols);
    elf_file_close(&module->debug_file);
    elf_file_close(&module->file);
    array_free(&module->own_table);
    shared_release(module->first.path);
    free(module);
}

bool module_is_current(const struct module *module, const struct module_access *access)
{
    return fingerprint_in_memory(access->memory, module->first.start) == module->fingerprint &&
           files_still_mapped(access->process, &module->first);
}

static const struct lines *lines_of(struct module *module, const struct module_access *access)
{
    bool separate = module->debug_file.elf && !access->own_lines_only;
    if (!module->lines_tried)
        module->lines = lines_load(separate ? &module->debug_file : &module->file);
    module->lines_tried = true;
    return module->lines;
}

static const char *function_at(const struct module *module, uint64_t address)
{
    uint64_t offset;
    const char *name = symbols_name(module->symbols, address, &offset);
    return name ? name : label_format("%s+0x%" PRIx64, text_base_name(module->first.path), address);
}

void module_describe(struct module *module, const struct module_access *access, uint64_t address,
                     bool with_lines, struct stack_builder *builder)
{
    open_files(module, access);
    address -= module->bias;
    struct source_place places[INLINE_DEPTH_MAX + 1];
    size_t count = lines_find(with_lines ? lines_of(module, access) : NULL, address, places);
    for (const struct source_place *place = places; place < places + count; place++) {
        AUTO_RELEASE const char *name =
            place->function ? demangle(place->function) : function_at(module, address);
        stack_builder_add(builder, &(struct frame){
                                       .kind = FRAME_NATIVE,
                                       .name = name,
                                       .module = text_base_name(module->first.path),
                                       .file = place->path ? text_base_name(place->path) : NULL,
                                       .line = place->path ? MAX(place->line, 0) : 0,
                                       .inlined = place->function != NULL,
                                   });
    }
}

uint64_t module_symbol_start(const struct module *module, uint64_t address)
{
    uint64_t offset;
    AUTO_RELEASE const char *name = symbols_name(module->symbols, address - module->bias, &offset);
    return name ? address - offset : 0;
}

const char *module_variable(struct module *module, const struct module_access *access,
                            uint64_t address)
{
    open_files(module, access);
    uint64_t offset;
    AUTO_RELEASE const char *name = symbols_name(module->symbols, address - module->bias, &offset);
    return name && offset ? label_format("%s+0x%" PRIx64, name, offset) : shared_retain(name);
}
