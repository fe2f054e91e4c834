# Changes random hierarchies and uses their class variables through sites that stay warm. Prints every outcome.
ACCESSORS = <<~RUBY.freeze
  def self.read = @@shared
  def self.write(content) = @@shared = content
  def self.default(content) = @@shared ||= content
  def self.defined = defined?(@@shared)
RUBY

class History
  CHANGES = %i[include prepend define define remove subclass copy freeze compact].freeze

  def initialize(seed)
    @random = Random.new(seed)
    @owners = []
    3.times { add(Module.new) }
    add(Class.new)
    2.times { subclass }
  end

  def step(number)
    change = pick(CHANGES)
    outcomes = [attempt { send(change) && nil }, attempt { pick(@owners).send(pick(%i[write default]), number) }]
    @owners.each { |owner| outcomes << attempt { owner.read } << attempt { owner.defined } }
    "#{change} #{outcomes.inspect}"
  end

  private

  def pick(choices) = choices[@random.rand(choices.size)]
  def rarely = @random.rand(8) == 0

  def add(owner)
    owner.module_eval(ACCESSORS)
    @owners << owner
  end

  def attempt
    yield
  rescue NameError, RuntimeError, ArgumentError => e
    e.class
  end

  def include = pick(@owners).include(pick(@owners.grep_v(Class)))
  def prepend = pick(@owners).prepend(pick(@owners.grep_v(Class)))
  def define = pick(@owners).class_variable_set(:@@shared, -@random.rand(100))
  def remove = @owners.each { |owner| attempt { owner.remove_class_variable(:@@shared) } if @random.rand(2) == 0 }
  def subclass = add(Class.new(pick(@owners.grep(Class))))
  def copy = @owners << pick(@owners).send(pick(%i[dup clone]))
  def freeze = rarely && pick(@owners).freeze
  def compact = rarely && rarely && GC.compact
end

40.times do |seed|
  history = History.new(seed)
  25.times { |number| puts "#{seed}.#{number} #{history.step(number)}" }
end
