EXTRA_DIST += tests/support/native.py
EXTRA_DIST += %D%/samples/idle-v1
EXTRA_DIST += %D%/test_deep_stacks.py
EXTRA_DIST += %D%/test_figures.py
EXTRA_DIST += %D%/test_incidents.py
EXTRA_DIST += %D%/test_names.py
EXTRA_DIST += %D%/test_sleepers.py
EXTRA_DIST += %D%/test_stacks.py
