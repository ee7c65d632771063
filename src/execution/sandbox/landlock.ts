/** The first versions of Landlock that guard every kind of write, and that keep signals inside. */
export const LANDLOCK = { writes: 3, signals: 6 };

const ACCESS = {
  /** WRITE_FILE and TRUNCATE. */
  file: 0x4002,
  /** Those, REMOVE_*, MAKE_* and REFER. */
  directory: 0x7ff2,
};
const SCOPE_SIGNAL = 2;
const O_PATH = 0x200000;

/**
 * Node cannot make these system calls, and Perl is on nearly every Linux. It becomes the command, so it costs no
 * memory. Standard output and error are allowed too, because a script may open them again as /dev/stderr.
 */
const RESTRICT = `
my ($access, $scope, @paths) = splice @ARGV, 0, shift;
sub fail { print STDERR "landlock: $_[0]: $!\\n"; exit 126 }
my $ruleset = syscall 444, my $wanted = pack('QQQ', $access, 0, $scope), 24, 0;
$ruleset >= 0 or fail 'cannot start';
for my $path ($access ? (@paths, grep -f, '/dev/stdout', '/dev/stderr') : ()) {
  sysopen my $file, $path, ${O_PATH} or fail $path;
  my $rule = pack 'Ql', -d $path ? $access : ${ACCESS.file}, fileno $file;
  syscall(445, $ruleset, 1, $rule, 0) == 0 or fail $path;
}
syscall(446, $ruleset, 0) == 0 or fail 'cannot restrict';
delete $ENV{PERL_BADLANG};
exec { $ARGV[0] } @ARGV;
print STDERR "$ARGV[0]: $!\\n";
exit 127`;

/** Arguments for Perl that print the kernel's version of Landlock, or -1. */
export const PRINT_VERSION = ['-e', 'print syscall 444, 0, 0, 1'];

/**
 * The words to put before a command. With `writable`, it can write only there. In any case it cannot read the
 * environment or memory of a process outside.
 */
export function landlock(perl: string, writable: string[] | null, keepsSignalsIn: boolean): string[] {
  const args = [writable ? ACCESS.directory : 0, keepsSignalsIn ? SCOPE_SIGNAL : 0, ...(writable ?? [])].map(String);
  return [perl, '-e', RESTRICT, '--', String(args.length), ...args];
}
