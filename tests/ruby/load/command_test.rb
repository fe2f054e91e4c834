require_relative "../support/check"
require "tmpdir"

def ruby(*arguments, **options) = run_ruby(nil, "--disable-gems", *arguments, **options)

test "a script gets its name, its arguments and its data" do
  Dir.mktmpdir do |directory|
    File.write("#{directory}/script", "p $0 == __FILE__, ARGV, DATA.read\n__END__\ntext\n", perm: 0o755)
    assert_equal %(true\n["-w", "b"]\n"text\\n"\n), ruby("#{directory}/script", "-w", "b").first
    assert_equal %(true\n[]\n"text\\n"\n), ruby("-S", "script", env: { "PATH" => directory }).first
  end
end

test "the program comes from -e lines or standard input" do
  assert_equal %(1\n"-e"\n["-x"]\n), ruby("-ea = 1", "-e", "p TOPLEVEL_BINDING.eval('a'), $0, ARGV", "--", "-x").first
  assert_equal %("-"\n), ruby(stdin: "p $0").first
end

test "-I, -r, RUBYOPT and RUBYLIB apply in order" do
  Dir.mktmpdir do |directory|
    File.write("#{directory}/first.rb", "p $VERBOSE")
    out, = ruby("-I/a:/b", "-rfirst", "-ep $:.first(4)", env: { "RUBYOPT" => "-w -I /c", "RUBYLIB" => directory })
    assert_equal "true\n#{['/a', '/b', '/c', directory]}\n", out
  end
end

test "the line loop and the default for string literals" do
  assert_equal "b-a\nd-c\n", ruby("-pale", "$_ = $F.reverse.join(' '); sub(' ', '-')", stdin: "a b\nc d\n").first
  assert_equal "true\n", ruby("--enable=frozen-string-literal", "-ep 'a'.frozen?").first
end

test "warning flags" do
  assert_equal "[nil, true]\n", ruby("-W0", "-W:deprecated", "-ep [$VERBOSE, Warning[:deprecated]]").first
end

test "-c runs nothing, and -v reads nothing" do
  assert_equal "Syntax OK\n", ruby("-c", "-eabort").first
  assert_equal "#{RUBY_DESCRIPTION}\n", ruby("-v").first
end

test "each failure names its cause and exits 1" do
  {
    ["-e1", "-eend"] => /-e:2/,
    ["-edef a = raise('no')", "-ea"] => /\A-e:1:in 'Object#a': no \(RuntimeError\)\n\tfrom -e:2:in '<main>'\n\z/,
    ["/no/such/script"] => %r{No such file or directory -- /no/such/script \(LoadError\)},
    ["-Q"] => /invalid option -Q/,
    ["-e"] => /-e/
  }.each do |arguments, pattern|
    _, err, status = ruby(*arguments)
    assert_match pattern, err
    assert_equal 1, status.exitstatus
  end
end

test "RbConfig names this program" do
  require "rbconfig"
  assert_equal File.realpath("/proc/self/exe"), File.realpath(RbConfig.ruby)
end
