# Connects standard input and output to a port on the sandbox's loopback. It prints one byte once it is connected.
# Like the relay's forwarder, it uses no module: 2 is AF_INET and 1 is SOCK_STREAM.
socket(SERVER, 2, 1, 0) && connect(SERVER, pack('S n C4 x8', 2, $ARGV[0], 127, 0, 0, 1)) or exit 1;
select(SERVER); $| = 1; select(STDOUT); $| = 1;
print '+';
if (my $upload = fork) {
    print STDOUT $_ while sysread SERVER, $_, 65536;
    kill 9, $upload;
} else {
    print SERVER $_ while sysread STDIN, $_, 65536;
    shutdown SERVER, 1;
}
