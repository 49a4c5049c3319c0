libui_a_SOURCES += \
	%D%/columns.c %D%/columns.h \
	%D%/rows.c %D%/rows.h
