/*
 * An ELF file of the target's. It is read, not mapped, since its owner could shrink it at any time.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "target/process.h"

/* No table or debug section larger than this is loaded. */
#define ELF_SECTION_MAX (256 * 1024 * 1024)

struct elf_file {
    int fd;
    Elf *elf; /* NULL if no file is open */
};

/* Takes over `fd`, which may be -1. False, with that closed, unless it is a sane 64-bit file. */
bool elf_file_open(struct elf_file *file, int fd);
void elf_file_close(struct elf_file *file);

/* The name of a section, or "". */
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);

/* False if it has no such section with contents of a sane size. */
bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/*
 * Opens the separate debug file of `file`, which the target knows as `path`: by build ID in the
 * target's root or in htt's own, or by its debug link. The build IDs must agree.
 */
bool elf_file_open_debug(const struct elf_file *file, const struct process *process,
                         const char *path, struct elf_file *debug);
