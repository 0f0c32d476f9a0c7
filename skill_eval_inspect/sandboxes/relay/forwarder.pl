# Listens on the loopback ports given as arguments, and carries every connection over standard input and output.
# frames.py describes the frames. It loads no module, so the bare interpreter is enough, and so the Linux
# constants are spelled out.
my ($INET, $STREAM, $SOCKET, $REUSE_ADDRESS, $TCP, $NO_DELAY, $DONT_WAIT) = (2, 1, 1, 2, 6, 1, 0x40);
my ($CHUNK, $WINDOW) = (1 << 16, 1 << 20);
my (%listeners, %connections, $last_id, $input);

$0 = "skill-eval-relay";    # so that the agent's `pkill perl` misses it
$SIG{PIPE} = "IGNORE";

sub tell_host {
    my ($kind, $id, $data) = @_;
    my $frame = pack("a N N/a*", $kind, $id, $data);
    substr($frame, 0, syswrite(STDOUT, $frame) || exit, "") while length $frame;
}

sub drop {
    my ($id) = @_;
    delete $connections{$id};
    tell_host("c", $id);
}

sub hear_host {
    sysread(STDIN, $input, $WINDOW, length $input) or exit;
    while (length $input >= 9) {
        my ($kind, $id, $size) = unpack("a N N", $input);
        return if length $input < 9 + $size;
        my $data = substr(substr($input, 0, 9 + $size, ""), 9);
        exit if $kind eq "q";
        my $connection = $connections{$id} or next;
        $connection->{unwritten} .= $data if $kind eq "d";
        $connection->{unread} -= unpack("N", $data) if $kind eq "a";
        $connection->{ending} = $kind if $kind eq "e" or $kind eq "c";
    }
}

sub write_client {
    my ($id, $connection) = @_;
    if (length $connection->{unwritten}) {
        my $count = send($connection->{socket}, $connection->{unwritten}, $DONT_WAIT) or return drop($id);
        substr($connection->{unwritten}, 0, $count, "");
        $connection->{written} += $count;
        tell_host("a", $id, pack("N", delete $connection->{written})) if $connection->{written} >= $WINDOW / 4;
    } elsif (delete $connection->{ending} eq "c") {
        delete $connections{$id};
    } else {
        shutdown($connection->{socket}, 1);
    }
}

sub read_client {
    my ($id, $connection) = @_;
    my $count = sysread($connection->{socket}, my $data, $CHUNK) // return drop($id);
    $connection->{unread} += $count;
    $connection->{ended} = !$count;
    tell_host($count ? "d" : "e", $id, $data);
}

for my $port (@ARGV) {
    socket($listeners{$port}, $INET, $STREAM, 0);
    setsockopt($listeners{$port}, $SOCKET, $REUSE_ADDRESS, 1);
    bind($listeners{$port}, pack("S n C4 x8", $INET, $port, 127, 0, 0, 1)) && listen($listeners{$port}, 128)
        or die "Cannot listen on port $port: $!\n";
}
tell_host("r", 0);

while (1) {
    my ($readable, $writable) = ("", "");
    vec($readable, fileno $_, 1) = 1 for STDIN, values %listeners;
    for (values %connections) {
        vec($readable, fileno $_->{socket}, 1) = !$_->{ended} && $_->{unread} < $WINDOW;
        vec($writable, fileno $_->{socket}, 1) = length $_->{unwritten} > 0 || defined $_->{ending};
    }
    select($readable, $writable, undef, undef) > 0 or next;
    for my $id (keys %connections) {
        my $file = fileno $connections{$id}{socket};
        write_client($id, $connections{$id}) if vec($writable, $file, 1);
        read_client($id, $connections{$id}) if vec($readable, $file, 1) && $connections{$id};
    }
    for my $port (grep { vec($readable, fileno $listeners{$_}, 1) } keys %listeners) {
        accept(my $socket, $listeners{$port}) or next;
        setsockopt($socket, $TCP, $NO_DELAY, 1);
        $connections{ ++$last_id } = { socket => $socket };
        tell_host("o", $last_id, pack("N", $port));
    }
    hear_host() if vec($readable, 0, 1);
}
