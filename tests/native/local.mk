EXTRA_DIST += tests/support/native.py %D%/test_figures.py %D%/test_incidents.py %D%/test_stacks.py
EXTRA_DIST += %D%/test_deep_stacks.py %D%/samples/idle-v1
EXTRA_DIST += tests/support/native.py %D%/test_figures.py %D%/test_incidents.py %D%/test_names.py %D%/test_stacks.py
EXTRA_DIST += %D%/samples/idle-v1
EXTRA_DIST += %D%/test_deep_stacks.py %D%/test_sleepers.py %D%/samples/idle-v1
