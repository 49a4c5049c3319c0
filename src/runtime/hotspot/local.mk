libhtt_a_SOURCES += \
	%D%/classes.c %D%/classes.h \
	%D%/code.c %D%/code.h \
	%D%/collectors.c %D%/collectors.h \
	%D%/command_line.c %D%/command_line.h \
	%D%/counters.c %D%/counters.h \
	%D%/heap.c %D%/heap.h \
	%D%/hotspot.c %D%/hotspot.h \
	%D%/instructions.c %D%/instructions.h \
	%D%/jvm.c %D%/jvm.h \
	%D%/layout.c %D%/layout.h \
	%D%/locks.c %D%/locks.h \
	%D%/methods.c %D%/methods.h \
	%D%/monitors.c %D%/monitors.h \
	%D%/parts.h \
	%D%/pauses.c %D%/pauses.h \
	%D%/stacks.c \
	%D%/status.c \
	%D%/tables.c %D%/tables.h \
	%D%/threads.c %D%/threads.h \
	%D%/top.c %D%/top.h \
	%D%/unexported.h \
	%D%/virtual.c %D%/virtual.h \
	%D%/vm.c %D%/vm.h \
	%D%/walk.c %D%/walk.h \
	%D%/zgc.c %D%/zgc.h
