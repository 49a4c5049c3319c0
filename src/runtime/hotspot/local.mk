libhtt_a_SOURCES += \
	%D%/classes.c %D%/classes.h \
	%D%/code.c %D%/code.h \
	%D%/collectors.c %D%/collectors.h \
	%D%/command_line.c %D%/command_line.h \
	%D%/counters.c %D%/counters.h \
	%D%/frame_aarch64.h %D%/frame_x86_64.h \
	%D%/dump.c \
	%D%/executors.c %D%/executors.h \
	%D%/heap.c %D%/heap.h \
	%D%/hotspot.c %D%/hotspot.h \
	%D%/jvm.c %D%/jvm.h \
	%D%/layout.c %D%/layout.h \
	%D%/methods.c %D%/methods.h \
	%D%/monitors.c %D%/monitors.h \
	%D%/parts.h \
	%D%/pauses.c %D%/pauses.h \
	%D%/stacks.c \
	%D%/survivors.c %D%/survivors.h \
	%D%/tables.c %D%/tables.h \
	%D%/threads.c %D%/threads.h \
	%D%/top_frame.c %D%/top_frame.h %D%/top_frame_cpu.h \
	%D%/unexported.h \
	%D%/virtual.c %D%/virtual.h \
	%D%/vm.c %D%/vm.h \
	%D%/walk.c %D%/walk.h \
	%D%/zgc.c %D%/zgc.h

if X86_64
libhtt_a_SOURCES += %D%/top_frame_x86_64.c
endif
if AARCH64
libhtt_a_SOURCES += %D%/top_frame_aarch64.c
endif
if OTHER_CPU
libhtt_a_SOURCES += %D%/top_frame_other.c
endif
include %D%/census/local.mk
include %D%/tasks/local.mk
include %D%/waits/local.mk
