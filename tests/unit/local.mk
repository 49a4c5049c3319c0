EXTRA_DIST += %D%/unit.h

UNIT_TESTS += %D%/test_base
%C%_test_base_LDADD = $(UNIT_LIBS)
