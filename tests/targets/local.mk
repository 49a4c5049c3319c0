# Programs to watch. They ignore the builder's flags: tests depend on how they are compiled, and a
# sanitizer's threads and frames would get in the way.
TARGET_CC = $(CC) -D_GNU_SOURCE -std=gnu11 -pthread $(WARNINGS) $(WERROR)
TARGETS = %D%/scene
check_DATA = $(TARGETS)
CLEANFILES += $(TARGETS)
EXTRA_DIST += %D%/scene.c

%D%/scene: %D%/scene.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(TARGET_CC) -O2 -g -o $@ $(srcdir)/%D%/scene.c
