EXTRA_DIST += %D%/conftest.py %D%/test_futexes.py %D%/test_java.py %D%/test_peers.py \
	%D%/test_servers.py %D%/servers.py %D%/Shop.java
