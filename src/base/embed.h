/* Data files built into the program, so that one binary is all that a server needs. */
#pragma once

/*
 * Defines `const char name[]`: the terminated text of a file, by its path in the source tree.
 * The compiler does not see the dependency, so state it in the folder's local.mk.
 */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n" #name ":\n"                                                   \
            ".incbin \"" TOP_SRCDIR "/" path "\"\n"                                                \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char name[] __attribute__((visibility("hidden")))
