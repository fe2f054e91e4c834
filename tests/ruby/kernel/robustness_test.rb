require_relative "../support/check"

# Calls reflective methods on odd receivers with odd arguments. Any exception is fine; a crash is not.
SOURCE = <<~'RUBY'
  $VERBOSE = nil
  random = Random.new(Integer(ARGV[0]))
  refinement = -> { found = nil; Module.new { found = refine(Class.new) { def a = 1 } }; found }
  sample = -> { Class.new { attr_accessor :a; def b(x = 1, *) = super; define_method(:c, &:d); def respond_to_missing?(*) = true } }
  makers = [
    -> {}, -> { true }, -> { 1 }, -> { -1 }, -> { 2**70 }, -> { 2**62 - 1 }, -> { 1.5 }, -> { :a }, -> { :b }, -> { :A }, -> { :@a },
    -> { :@@a }, -> { +"" }, -> { +"A::B" }, -> { +"\xff" }, -> { "a".encode("UTF-16LE") }, -> { [] }, -> { [:a, nil] }, -> { { a: 1 } },
    -> { 0..1 }, -> { Object.new }, -> { BasicObject.new }, -> { Class.allocate }, -> { Module.new }, -> { Module.new.freeze }, sample,
    -> { Class.new.singleton_class }, -> { sample.call.new }, refinement, -> { proc { |a| a } }, -> { :a.to_proc }, -> { binding },
    -> { sample.call.new.method(%i[a b c ghost].sample(random:)) }, -> { sample.call.new.method(:ghost).unbind },
    -> { sample.call.new.method(:b).to_proc }, -> { sample.call.instance_method(:b) }, -> { caller_locations(0).first },
    -> { [NameError, NoMethodError, KeyError, SystemExit, SignalException, Errno::EIO, UncaughtThrowError].sample(random:).allocate }
  ]
  owners = [BasicObject, Module, Class, Refinement, Proc, Method, UnboundMethod, Binding, Exception, NameError, SystemCallError]
  names = owners.flat_map { it.instance_methods(false) + it.private_instance_methods(false) } + Kernel.instance_methods(false)
  names = names.uniq.sort - %i[display irb autoload using]
  sender = BasicObject.instance_method(:__send__)
  responds = Kernel.instance_method(:respond_to?)
  Integer(ARGV[1]).times do
    receiver = makers.sample(random:).call
    names.sample(12, random:).each do |name|
      next unless responds.bind_call(receiver, name, true)

      arguments = Array.new(random.rand(3)) { makers.sample(random:).call }
      sender.bind_call(receiver, name, *arguments, &[nil, proc {}, :a].sample(random:))
    rescue Exception
      next
    end
  end
  puts "done"
RUBY

test "reflection survives odd receivers and arguments" do
  out, err, status = run_ruby(nil, "--disable-gems", "-e", SOURCE, ENV.fetch("SEED", "1"), ENV.fetch("ROUNDS", "1500"))
  assert_equal ["done\n", 0], [out, status.exitstatus], err
end
