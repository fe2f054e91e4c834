require_relative "../support/check"

test "a struct of any length keeps its members" do
  [0, 1, 2, 254, 255, 256, 257, 3000].each do |length|
    names = Array.new(length) { |n| :"member#{n}" }
    kind = Struct.new(nil, *names)
    texts = Array.new(length, &:to_s)
    made = kind.new(*texts)
    copy = made.clone
    GC.compact
    assert_equal [length, Array.new(length, &:to_s), made], [copy.size, copy.to_a, copy]
    next if length == 0

    write_and_read = eval("->(item, n) { item.#{names.last} = n; item.#{names.last} }", binding, __FILE__, __LINE__)
    assert_equal [(0...400).to_a, length], [Array.new(400) { |n| write_and_read.call(made, n) }, made.size]
  end
end
