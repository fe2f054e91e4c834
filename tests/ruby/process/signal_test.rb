require_relative "../support/check"

test "a handler runs on the main thread, and trap gives back the last one" do
  seen = Queue.new
  handler = proc { |number| seen << [number, Thread.current] }
  assert_equal "DEFAULT", trap("USR1", handler)
  Thread.new { Process.kill("SIGUSR1", Process.pid) }
  assert_equal [Signal.list["USR1"], Thread.main], seen.pop
  assert_same handler, trap(:USR1, "DEFAULT")
end

test "a read goes on after a handler has run" do
  IO.pipe do |reader, writer|
    trap("USR2") { writer.puts "from the handler" }
    pid = spawn("kill -USR2 $PPID")
    assert_equal "from the handler\n", reader.gets
    Process.wait(pid)
  end
end

test "untrapped signals raise" do
  assert_raises(SignalException, "SIGTERM") { Process.kill(:TERM, Process.pid) && sleep }
end

test "bad signals are named" do
  assert_raises(ArgumentError, "unsupported signal 'SIGNOPE'") { trap("NOPE") {} }
  assert_raises(ArgumentError, /reserved/) { trap("SEGV") {} }
end

test "the EXIT trap runs before at_exit, and a fatal signal ends the process as itself" do
  output, _, status = run_ruby(<<~RUBY, "--disable-gems")
    at_exit { print "second" }
    trap("EXIT") { print "first " }
    Process.kill(:TERM, $$)
    sleep
  RUBY
  assert_equal ["first second", Signal.list["TERM"]], [output, status.termsig]
end

test "exit in any thread ends the process" do
  assert_equal 3, run_ruby("Thread.new { exit 3 }; sleep", "--disable-gems")[2].exitstatus
end

test "a program whose reader has gone ends quietly" do
  IO.popen([File.readlink("/proc/self/exe"), "--disable-gems", "-e", "loop { puts 1 }"], &:gets)
  assert_equal Signal.list["PIPE"], $?.termsig
end
