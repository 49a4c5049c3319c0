libhtt_a_SOURCES += \
	%D%/cfi.h \
	%D%/demangle.c %D%/demangle.h \
	%D%/eh_frame.c %D%/eh_frame.h \
	%D%/elf_file.c %D%/elf_file.h \
	%D%/kernel.c %D%/kernel.h \
	%D%/lines.c %D%/lines.h \
	%D%/module.c %D%/module.h \
	%D%/prologue.c %D%/prologue.h \
	%D%/address_space.c %D%/address_space.h \
	%D%/symbols.c %D%/symbols.h \
	%D%/unwinder.c %D%/unwinder.h

if X86_64
libhtt_a_SOURCES += %D%/cfi_x86_64.c
else
libhtt_a_SOURCES += %D%/cfi_other.c
endif
