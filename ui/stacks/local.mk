libui_a_SOURCES += \
	%D%/flame.c %D%/flame.h \
	%D%/stacks.c %D%/stacks.h
