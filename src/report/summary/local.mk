libhtt_a_SOURCES += \
	%D%/summary.c %D%/summary.h \
	%D%/sheets.c %D%/sheets.h \
	%D%/text.c \
	%D%/json.c \
	%D%/pprof.c \
	%D%/html.c %D%/flame.c %D%/flame.h

%D%/html.$(OBJEXT): %D%/page.css %D%/page.js
EXTRA_DIST += %D%/page.css %D%/page.js
