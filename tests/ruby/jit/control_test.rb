# frozen_string_literal: true

require_relative "../support/jit"

HOT = "def hot(number) = number + 1\n2000.times { method(:hot).call(1) }\n"

if defined?(Prong) && RUBY_PLATFORM.start_with?("x86_64")
  test "hot code is compiled by default, and not with the JIT off" do
    source = "#{HOT}p RubyVM.stat.values_at(:jit_compilations, :jit_code_bytes).map(&:positive?)"
    assert_equal "[true, true]\n", run_ruby(source, env: { "PRONG_JIT" => nil }).first
    assert_equal "[false, false]\n", run_in_mode(:off, source)
  end

  test "the deterministic mode compiles a program the same way, however short the pause target" do
    source = <<~RUBY
      #{Array.new(30) { |index| "def sum#{index}(list) = list.sum { it * #{index} }" }.join("\n")}
      300.times { 30.times { |index| send(:"sum\#{index}", [1, 2.5]) } }
      p RubyVM.stat.select { |key, _| key.match?(/\\Ajit_(compilations|invalidations|exits)/) }
    RUBY
    assert_equal(*%w[10us 50ms].map { |target| run_in_mode(:on, source, env: { "PRONG_GC_PAUSE_TARGET" => target }) })
  end

  test "exits are counted by reason, and stop once the code has been compiled anew" do
    output = run_in_mode(:on, <<~RUBY)
      #{HOT}
      call = method(:hot)
      counts = Array.new(3) do
        2000.times { call.call(2**62 - 1) }
        RubyVM.stat(:jit_exits_overflow)
      end
      p counts[0] > 0, counts[1] == counts[2]
    RUBY
    assert_equal "true\ntrue\n", output
  end

  test "extending objects over and over stops costing compiled code" do
    output = run_in_mode(:on, <<~RUBY)
      module Role; LIMIT = 1; @@role = 1; end
      class Meter; LIMIT = 2; @@count = 0; def self.tick = @@count += LIMIT; end
      counts = Array.new(2) do
        30.times { Object.new.extend(Role); 500.times { Meter.tick } }
        RubyVM.stat(:jit_invalidations)
      end
      p counts[0] < 30, counts[1] - counts[0], Meter.tick
    RUBY
    assert_equal "true\n0\n60002\n", output
  end

  test "no memory is writable and executable at once" do
    assert_equal "[]\n", run_in_mode(:on, "#{HOT}p File.readlines('/proc/self/maps').grep(/ rwx/)")
  end

  test "a dead method's machine code is freed" do
    output = run_in_mode(:stress, <<~RUBY)
      def churn = 300.times { Class.new { class_eval("def work(n) = n + 1") }.new.then { |object| 3.times { object.work(1) } } }
      sizes = Array.new(6) { churn; GC.start; RubyVM.stat(:jit_code_bytes) }
      p sizes[5] < sizes[2] + 30_000, RubyVM.stat(:jit_compilations) > 1800
    RUBY
    assert_equal "true\ntrue\n", output
  end

  test "compiled code keeps no class alive, and outlives the reuse of their shapes" do
    output = run_in_mode(:on, <<~RUBY)
      def ask(object) = object.answer
      def serve(number) = Class.new { define_method(:answer) { number } }.new.then { |object| 300.times.all? { ask(object) == number } && object }
      seen = ObjectSpace::WeakMap.new
      Thread.new { seen[serve(1).class] = true }.join
      3.times { GC.start }
      p seen.size
      20_000.times { Class.new.new }
      GC.start
      p Array.new(20_000) { |number| ask(Class.new { def answer = 2 }.new) }.uniq
    RUBY
    assert_equal "0\n[2]\n", output
  end

  test "a child runs what its parent compiled" do
    output = run_in_mode(:on, <<~RUBY)
      #{HOT}
      def figures = RubyVM.stat.values_at(:jit_compilations, :jit_exits_overflow)
      Process.wait(fork do
        before = figures
        hot(2**62 - 1) # Only machine code takes a side exit.
        p figures.zip(before).map { |now, earlier| now - earlier }
      end)
    RUBY
    assert_equal "[0, 1]\n", output
  end

  test "perf's map names compiled methods, in a child too" do
    output = run_in_mode(:on, <<~RUBY, env: { "PRONG_PERF_MAP" => "on" })
      #{HOT}
      [Process.pid, Process.wait(fork {})].each do |pid|
        p File.read("/tmp/perf-\#{pid}.map").match?(/^\\h+ \\h+ ruby:hot -:1$/)
        File.delete("/tmp/perf-\#{pid}.map")
      end
    RUBY
    assert_equal "true\ntrue\n", output
  end
end

test "a method too large for one compiled function runs as several" do
  branches = Array.new(400) { |state| "when #{state} then total += list[#{state % 3}] * #{state}; state = #{(state * 7 + 1) % 400}" }
  source = <<~RUBY
    def run(list, iterations)
      total = 0.5
      state = 0
      while (iterations -= 1) > 0
        case (state + iterations) % 401
        #{branches.join("\n")}
        else total -= 1
        end
      end
      total
    end
    p run([1, 2, 3], 100_000), run([1, 2.5, 2**70], 20_000)
  RUBY
  expected = run_in_mode(:off, source)
  %i[on stress].each { |mode| assert_equal expected, run_in_mode(mode, source) }
end

test "methods with very many temporaries and locals" do
  padding = (1..70).to_a.join(", ")
  source = <<~RUBY
    def last_two(*items) = items.last(2)
    def wide(number, flag, list)
      #{Array.new(70) { |index| "local#{index} = #{index}" }.join("; ")}
      list.each { local69 += 0.5 }
      last_two(#{padding}, (flag ? yield(number * 2.0) : number * 3.0), list.sum { local69 })
    end
    p Array.new(600) { |index| wide(1.5, index.odd?, [1] * (index % 3)) { |given| given = 12_345; eval("given") } }.uniq
  RUBY
  expected = run_in_mode(:off, source)
  %i[on stress].each { |mode| assert_equal expected, run_in_mode(mode, source) }
end

test "running out of memory in compiled code raises where the program was" do
  output = run_in_mode(:on, <<~RUBY)
    def grow(size)
      iterations = 0
      [size].each { |length| iterations += 1; list = []; list[length] = 1; iterations += 1 }
    rescue NoMemoryError, IndexError, ArgumentError
      iterations
    end
    2000.times { grow(5) }
    p grow(2**40)
  RUBY
  assert_equal "1\n", output
end
