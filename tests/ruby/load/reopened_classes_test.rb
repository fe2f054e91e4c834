# Gems reopen and subclass built-in classes. A method that CRuby does not have must not be replaced by accident.
require_relative "../support/check"
require "date"
require "socket"

# What CRuby's classes have besides their public methods and the hooks of every object.
EXPECTED = /\A(__|initialize|marshal_)|\A(hour|min|minute|sec|second|connect_internal|_enumerable_\w+|ipv6only!)\z/

test "classes that are written in Ruby keep their helpers under reserved names" do
  [Date, DateTime, Set, Enumerator, Enumerator::Lazy, BasicSocket, IPSocket, TCPSocket, TCPServer, UDPSocket, UNIXSocket].each do |klass|
    assert_equal [], (klass.private_instance_methods(false) + klass.protected_instance_methods(false)).grep_v(EXPECTED), klass.name
  end
end

test "a subclass may use any ordinary name" do
  moment = Class.new(DateTime) { def offset_in_seconds = 0 }.new(2024, 1, 2, 3, 4, 5, "+01:00")
  assert_equal "2024-01-02T03:04:05+01:00", moment.iso8601
  assert_equal [1], Class.new(Set) { def table = nil }[1].dup.to_a
end
