libui_a_SOURCES += \
	%D%/alerts.c \
	%D%/footer.c %D%/footer.h \
	%D%/header.c %D%/header.h
