#include "native/elf_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "target/descriptors.h"
#include "target/files.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define BUILD_ID_MAX 64
#define SECTION_NAMES_MAX (1024 * 1024)

/* libelf allocates by what the header claims, and a sparse file can back any claim. */
static bool has_sane_header(int fd)
{
    Elf64_Ehdr header;
    Elf64_Shdr names;
    return pread(fd, &header, sizeof header, 0) == sizeof header &&
           header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
           header.e_shstrndx < header.e_shnum && header.e_shstrndx < SHN_LORESERVE &&
           pread(fd, &names, sizeof names,
                 (off_t)(header.e_shoff + header.e_shstrndx * sizeof names)) == sizeof names &&
           names.sh_size <= SECTION_NAMES_MAX && !(names.sh_flags & SHF_COMPRESSED);
}

bool elf_file_open(struct elf_file *file, int fd)
{
    elf_version(EV_CURRENT);
    *file = (struct elf_file){fd, has_sane_header(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL};
    if (file->elf && elf_kind(file->elf) == ELF_K_ELF && descriptors_claim(FOR_SYMBOLS))
        return true;
    elf_end(file->elf);
    alloc_close_at(&fd);
    *file = (struct elf_file){0};
    return false;
}

void elf_file_close(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(file->elf);
    descriptors_close(file->fd);
    *file = (struct elf_file){0};
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(file->elf, &names) == 0
                           ? elf_strptr(file->elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && strcmp(elf_file_section_name(file, header), name) == 0)
            return header->sh_type != SHT_NOBITS && header->sh_size <= ELF_SECTION_MAX;
    return false;
}

/* The start of a section. Returns how many bytes there were. */
static size_t read_section(const struct elf_file *file, const char *name, void *buffer, size_t size)
{
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header))
        return 0;
    ssize_t got = pread(file->fd, buffer, MIN(size, header.sh_size), (off_t)header.sh_offset);
    return (size_t)MAX(got, 0);
}

/* In hexadecimal; empty if there is none. */
static void read_build_id(const struct elf_file *file, char id[2 * BUILD_ID_MAX + 1])
{
    unsigned char note[sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU + BUILD_ID_MAX];
    size_t size = read_section(file, ".note.gnu.build-id", note, sizeof note);
    *id = '\0';
    for (size_t i = sizeof note - BUILD_ID_MAX; i < size; i++)
        id += sprintf(id, "%02x", note[i]);
}

static bool open_with_id(struct elf_file *debug, int fd, const char *id)
{
    if (!elf_file_open(debug, fd))
        return false;
    char found[2 * BUILD_ID_MAX + 1];
    read_build_id(debug, found);
    if (strcmp(found, id) != 0)
        elf_file_close(debug);
    return debug->elf != NULL;
}

static bool open_by_link(const struct elf_file *file, const struct process *process,
                         const char *path, const char *id, struct elf_file *debug)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};

    char link[NAME_MAX + 1] = {0};
    if (!read_section(file, ".gnu_debuglink", link, NAME_MAX))
        return false;
    int folder_length = (int)(text_base_name(path) - path);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *candidate =
            text_format("%s%.*s%s%s", places[i].before, folder_length, path, places[i].after, link);
        if (open_with_id(debug, files_open_in_target(process, candidate), id))
            return true;
    }
    return false;
}

bool elf_file_open_debug(const struct elf_file *file, const struct process *process,
                         const char *path, struct elf_file *debug)
{
    char id[2 * BUILD_ID_MAX + 1];
    read_build_id(file, id);
    if (!*id)
        return false;
    AUTO_FREE char *by_id = text_format(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
    AUTO_CLOSE int own_root = open("/", O_PATH | O_CLOEXEC);
    return open_with_id(debug, files_open_in_target(process, by_id), id) ||
           open_with_id(debug, files_open_beneath(own_root, by_id), id) ||
           open_by_link(file, process, path, id, debug);
}
