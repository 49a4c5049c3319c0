libhtt_a_SOURCES += \
	%D%/batch.c %D%/batch.h \
	%D%/code.c %D%/code.h \
	%D%/frames.c %D%/frames.h \
	%D%/gil.c \
	%D%/interpreter.c %D%/interpreter.h \
	%D%/layout.c %D%/layout.h \
	%D%/line_table.c %D%/line_table.h \
	%D%/objects.c %D%/objects.h \
	%D%/parts.h \
	%D%/python.c %D%/python.h \
	%D%/stacks.c \
	%D%/threads.c %D%/threads.h \
	%D%/waits.c
