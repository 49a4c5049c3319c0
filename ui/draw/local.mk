libui_a_SOURCES += \
	%D%/chart.c %D%/chart.h \
	%D%/cursor.c %D%/cursor.h \
	%D%/names.c %D%/names.h \
	%D%/strip.c %D%/strip.h \
	%D%/table.c %D%/table.h
