require_relative "../support/check"
require "io/console"

test "a terminal's size and modes" do
  File.open("/dev/ptmx", File::RDWR | File::NOCTTY) do |terminal|
    terminal.winsize = [12, 34]
    assert_equal [12, 34], terminal.winsize
    assert_equal [false, false, true], [terminal.noecho(&:echo?), terminal.raw(&:echo?), terminal.echo?]
  end
end

test "a pipe is no terminal" do
  IO.pipe { |reader, _| assert_raises(Errno::ENOTTY) { reader.winsize } }
end
