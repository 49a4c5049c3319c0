libhtt_a_SOURCES += \
	%D%/holders.c %D%/holders.h \
	%D%/inet.c %D%/inet.h \
	%D%/search.c %D%/search.h \
	%D%/unix.c %D%/unix.h
