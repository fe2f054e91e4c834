require_relative "../support/check"
require_relative "../support/scratch"

test "only a lone string with shell syntax goes to the shell" do
  assert_equal "a b\n", `echo a   b`
  assert_equal "2\n", `echo $((1 + 1))`
  assert_equal "$HOME; *\n", IO.popen(["echo", "$HOME; *"], &:read)
  assert_raises(Errno::ENOENT) { IO.popen(["echo a"]) }
  assert_raises(ArgumentError) { system("echo", "a\0b") }
end

test "how a command ended" do
  assert_equal [true, false, 3], [system("true"), system("exit 3"), $?.exitstatus]
  assert_equal [nil, 127], [system("prong-no-such-command"), $?.exitstatus]
  assert_raises(RuntimeError, "Command failed with exit 1: false") { system("false", exception: true) }
  pid = spawn("sleep", "10")
  assert_nil Process.wait(pid, Process::WNOHANG)
  Process.kill(:KILL, pid)
  assert_equal "pid #{pid} SIGKILL (signal 9)", Process.detach(pid).value.to_s
end

test "environment, folder and limits" do
  output = IO.popen([{ "A" => "é" }, "/bin/sh", "-c", "echo $A$HOME; pwd; umask; ulimit -n"],
                    unsetenv_others: true, chdir: "/", umask: 0o27, rlimit_nofile: 50, &:read)
  assert_equal "é\n/\n0027\n50\n".b, output.b
end

test "redirections happen all at once" do
  in_scratch_folder do
    File.open("1", "w") do |first|
      File.open("2", "w") do |second|
        paths = [first, second].map { |file| "/proc/self/fd/#{file.fileno}" }
        system("echo a >#{paths[0]}; echo b >#{paths[1]}", first => second, second => first)
      end
    end
    system("cat; cat 2 >&2", in: "1", out: "both", err: %i[child out])
    assert_equal "b\na\n", File.read("both")
  end
end

test "a child inherits no stream by accident" do
  IO.pipe { |reader, _| refute system("test", "-e", "/proc/self/fd/#{reader.fileno}") }
end

test "a two-way popen" do
  IO.popen("tr a-z A-Z", "r+") do |pipe|
    pipe.write("quiet")
    pipe.close_write
    assert_equal "QUIET", pipe.read
  end
  assert $?.success?
end

test "fork goes through _fork, repeats no output, and ends as a program does" do
  output, = run_ruby(<<~RUBY, "--disable-gems")
    Process.singleton_class.prepend(Module.new { def _fork = print("hook ") || super })
    print "once "
    Process.wait(fork { at_exit { print "exit " }; exit 4 })
    print $?.exitstatus
  RUBY
  assert_equal "once hook exit 4", output
end

test "a signal that is sent to a child straight after the fork reaches it" do
  output, = run_ruby(<<~RUBY, "--disable-gems")
    statuses = Array.new(10) { Process.wait2(fork { sleep }.tap { Process.kill(:TERM, it) }).last }
    p statuses.map(&:termsig).uniq
  RUBY
  assert_equal "[15]\n", output
end

test "ENV" do
  ENV["PRONG_TEST_NAME"] = "value"
  assert_equal ["value", true, "value\n"],
               [ENV.to_h["PRONG_TEST_NAME"], ENV["PRONG_TEST_NAME"].frozen?, `echo $PRONG_TEST_NAME`]
  assert_equal "value", ENV.delete("PRONG_TEST_NAME")
  assert_raises(KeyError) { ENV.fetch("PRONG_TEST_NAME") }
  assert_raises(Errno::EINVAL) { ENV["a=b"] = "c" }
  assert_raises(TypeError) { ENV[:name] }
end

test "clock units" do
  units = %i[nanosecond float_second millisecond].map { |unit| Process.clock_gettime(Process::CLOCK_MONOTONIC, unit) }
  assert_equal [Integer, Float, Integer], units.map(&:class)
  assert_raises(ArgumentError) { Process.clock_gettime(Process::CLOCK_MONOTONIC, :week) }
end

test "a status survives Marshal" do
  system("exit 2")
  assert_equal [$?.pid, 2], (Marshal.load(Marshal.dump($?)).then { |status| [status.pid, status.exitstatus] })
end
