# frozen_string_literal: true

require "pty"
require_relative "../support/check"

test "what is written to the master is read from the slave" do
  pair = PTY.open do |master, slave|
    master.puts "line"
    assert_equal ["line\n", true, true], [slave.gets, slave.tty?, slave.close_on_exec? && master.close_on_exec?]
    [master, slave]
  end
  assert pair.all?(&:closed?)
end

test "a command gets a controlling terminal, its environment and its options" do
  reader, writer, pid = PTY.spawn({ "WORD" => "hi" }, "sh", "-c", 'read x; echo "$WORD $x $PWD" >/dev/tty; exit 3', chdir: "/")
  assert_nil PTY.check(pid)
  writer.puts "there"
  assert_equal ["there\r\n", "hi there /\r\n"], [reader.gets, reader.gets]
  assert_equal 3, Process.wait2(pid).last.exitstatus
  assert_nil PTY.check(pid)
ensure
  [reader, writer].each { it&.close }
end

test "a missing command is an error in the parent" do
  assert_raises(Errno::ENOENT) { PTY.spawn("/no/such/program") }
end
