require_relative "../support/check"

MIB = 1 << 20
# These programs allocate too much to collect every few objects.
UNSTRESSED = { "PRONG_GC_STRESS" => nil, "PRONG_GC_VERIFY" => nil }.freeze

def run_limited(resource, mebibytes, source)
  IO.popen([UNSTRESSED, File.readlink("/proc/self/exe"), "-e", source], resource => mebibytes * MIB, err: %i[child out], &:read)
end

# Every table that grows in place is pushed past its first mapping.
WORK = <<~'RUBY'
  symbols = Array.new(60_000) { :"name#{_1}" }
  ids = Array.new(80_000) { +"" }.each(&:object_id)
  shapes = symbols.first(200).product(symbols.last(200)).map do |names|
    Object.new.tap { |object| names.each { object.instance_variable_set(:"@#{_1}", 1) } }
  end
  20.times { |number| eval("def method#{number}(a) = [#{"a.size, " * 1500}]") && send(:"method#{number}", "") }
  sum = Array.new(20) { |number| Thread.new { Fiber.new { number }.resume } }.sum(&:value)
  p [symbols.size, ids.size, shapes.size, sum, Process.wait2(fork { exit!(0) }).last.success?]
RUBY

test "the runtime's tables grow" do
  assert_equal "[60000, 80000, 40000, 190, true]\n", run_ruby(WORK, env: UNSTRESSED).first
end

# ASan cannot start under either limit.
unless File.read("/proc/self/maps").include?("libasan")
  %i[rlimit_as rlimit_data].each do |resource|
    test "a program runs under #{resource}" do
      assert_equal "[60000, 80000, 40000, 190, true]\n", run_limited(resource, 2000, WORK)
    end

    test "under #{resource}, strings can have most of the room, and past it there is an error to rescue" do
      assert_equal "true\n:thread\n:again\n", run_limited(resource, 1500, <<~'RUBY')
        held = []
        begin
          loop { held << String.new(capacity: 8 << 20) }
        rescue NoMemoryError
          count = held.size
          held.clear
        end
        2.times { GC.start }
        p count * 8 > 900
        gate = Queue.new
        threads = Array.new(20) { Thread.new { gate.pop } }
        threads.each { gate << :thread }
        p threads.map(&:value).uniq.first
        p :again if Array.new(count / 2) { String.new(capacity: 8 << 20) }.each { _1 << "x" }.join.size == count / 2
      RUBY
    end
  end

  test "a program can set the limits itself" do
    out, = run_ruby("%i[AS DATA].each { Process.setrlimit(_1, 2000 << 20) }\n#{WORK}", env: UNSTRESSED)
    assert_equal "[60000, 80000, 40000, 190, true]\n", out
  end
end
