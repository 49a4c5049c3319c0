EXTRA_DIST += %D%/conftest.py %D%/guest %D%/inside %D%/run %D%/test_java.py \
    %D%/test_memory.py %D%/test_settings.py

check-guests:
	$(srcdir)/%D%/run all

check-guests-short:
	$(srcdir)/%D%/run short

.PHONY: check-guests check-guests-short
