libhtt_a_SOURCES += \
	%D%/contents.c %D%/report.c %D%/report.h %D%/save.c \
	%D%/es.c %D%/es.h \
	%D%/folded.c %D%/folded.h \
	%D%/text.c %D%/text.h %D%/text_parts.h %D%/text_tables.c %D%/text_threads.c
