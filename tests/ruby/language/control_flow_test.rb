require_relative "../support/check"

test "loops give nil, or what break carries" do
  i = 0
  assert_nil((i += 1 while i < 3))
  assert_equal [3, 4], (while i do break i, 4 end)
  begin
    i += 1
  end until i
  assert_equal 4, i
end

test "redo repeats a body without its test or its parameters" do
  log = []
  [1, 2].each do |item|
    log << item
    item += 10
    redo if log.size == 1
  end
  assert_equal [1, 11, 2], log
end

test "for keeps its variables outside" do
  for a, (b, c), *d in [[1, [2, 3], 4]] do inner = 5 end
  assert_equal [1, 2, 3, [4], 5], [a, b, c, d, inner]
  assert_equal 2, (for @field in 1..3 do break @field if @field == 2 end)
  for *all in [1] do assert_equal [1], all end
  sums = []
  for x in 1..2 do for y in 1..2 do [0].each { |z| sums << (x * y) + z } end end
  assert_equal [1, 2, 2, 4], sums
end

def classify(subject)
  case subject
  when 1, 2 then :small
  when :a, "a" then :letter
  when nil then :none
  when 3, true then :other
  else :unknown
  end
end

test "a case of literals answers as === would" do
  subjects = [1, 2.0, :a, "a", nil, 3r, true, false, 4, "b", [], Class.new(String).new("a")]
  assert_equal %i[small small letter letter none other other unknown unknown unknown unknown letter],
               subjects.map { classify(it) }
end

test "when takes splats, with or without a subject" do
  assert_equal 1, (case "a" when *[Integer, /a/] then 1 end)
  assert_equal 2, (case when *[nil, false] then 1 when *[nil, 0] then 2 end)
end

test "flip-flops keep their state between calls of a block" do
  assert_equal [2, 3, 4, 7], (1..8).select { |i| true if (i == 2 || i == 7)..(i == 4 || i == 7) }
  assert_equal [2, 3, 4], (1..8).select { |i| true if (i == 2)...(i.even?) }
end

test "an Integer in a flip-flop is a line number" do
  assert_equal "b\nc\n", run_ruby("while gets do print if 2..3 end", stdin: "a\nb\nc\nd\n").first
end

def return_through_ensures(log)
  result = :first
  begin
    begin
      return result
    ensure
      result = :changed
      log << 1
    end
  ensure
    log << result
  end
end

test "return runs each ensure once, and keeps its value" do
  log = []
  assert_equal :first, return_through_ensures(log)
  assert_equal [1, :changed], log
end

test "an ensure that raises during a jump is not caught by the rescue that it follows" do
  log = []
  assert_raises(RuntimeError, "late") do
    while log
      begin
        break
      rescue RuntimeError
        log << :rescued
      ensure
        log << :ensured
        raise "late"
      end
    end
  end
  assert_equal [:ensured], log
end

test "retry runs the inner ensures but not its own" do
  log = []
  begin
    raise "again" if (log << :body).size == 1
  rescue RuntimeError
    begin
      retry
    ensure
      log << :inner
    end
  else
    log << :else
  ensure
    log << :outer
  end
  assert_equal %i[body inner body else outer], log
end

test "$! is the innermost exception being handled" do
  begin
    raise "outer"
  rescue RuntimeError
    inner = (raise "inner" rescue $!)
    assert_equal %w[inner outer outer], [inner.message, inner.cause.message, $!.message]
  end
  assert_nil $!
end

test "rescue takes splats and any target, and only modules" do
  holder = {}
  begin
    raise IOError
  rescue TypeError, *[KeyError, IOError] => holder[:error]
    assert_equal IOError, holder[:error].class
  end
  assert_raises(TypeError) do
    raise "x"
  rescue holder
    nil
  end
end

def orphan = proc { return 1 }

test "break and return leave a lambda, and fail from an orphan" do
  assert_equal [1, 2], [-> { return 1 }.call, -> { break 2 }.call]
  assert_equal 3, -> { [1].each { return 3 } }.call
  assert_raises(LocalJumpError) { orphan.call }
  assert_raises(LocalJumpError) { proc { break }.call }
end

test "BEGIN runs first, END once at exit, and return ends the script" do
  out, = run_ruby("print 2; 2.times { END { print 4 } }; BEGIN { print 1 }; begin; return; ensure; print 3; end; print 0")
  assert_equal "1234", out
end
