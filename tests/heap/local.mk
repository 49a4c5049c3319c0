EXTRA_DIST += tests/support/heap.py
EXTRA_DIST += %D%/conftest.py
EXTRA_DIST += %D%/targets/Leak.java
EXTRA_DIST += %D%/targets/Stock.java
EXTRA_DIST += %D%/test_histogram.py
EXTRA_DIST += %D%/test_holders.py
EXTRA_DIST += %D%/test_view.py

# It needs a JVM, so pytest runs it.
check_PROGRAMS += %D%/test_walker
%C%_test_walker_SOURCES = %D%/test_walker.c %D%/specimen.c %D%/specimen.h
%C%_test_walker_LDADD = $(UNIT_LIBS)
