# Wraps every method of the core classes, then prints which of the wrappers each call reaches. A builtin must reach the
# program's method exactly where CRuby's C does, whether it is written in C or in Ruby.
Pair = Struct.new(:left, :right)
class Tree
  include Enumerable
  def each = (yield 2; yield 1; yield 3)
  def warn(*) = raise("not for builtins")
  alias to_enum warn
  alias proc warn
end

A = [3, 1, 2].freeze
H = { a: 1, b: 2 }.freeze
S = Set[1, 2].freeze
T = Tree.new
SOURCES = DATA.each_line(chomp: true).reject(&:empty?).flat_map do |line|
  receivers, calls = line.split(" : ", 2)
  receivers.split.product(calls.split(" ; ")).map { it.join(".") }
end
CALLS = SOURCES.map { |source| [source, eval("-> { #{source} }")] }
CALLS.each { |_source, call| call.call }

# CRuby calls these in passing, or skips them for a core value, by whichever of its many shortcuts it takes.
SHORTCUTS = %i[hash eql? == != ! <=> === respond_to? respond_to_missing? method_missing initialize_dup initialize_copy
               initialize __send__ object_id __id__ call yield binding block_given? lambda proc eval instance_eval
               size empty? succ < > new open].freeze
NOTE = Hash.instance_method(:[]=)
$reached = nil
owners = [Array, Hash, Set, Range, Integer, String, Symbol, Struct, NilClass, Enumerable, Comparable, Kernel, Enumerator,
          Enumerator::Lazy, Thread, Dir, IO, Module, *[ENV, File, Dir, Array, Hash, String, Set].map(&:singleton_class)]
wrappers = owners.map do |owner|
  names = owner.instance_methods(false) + (owner == Kernel ? %i[raise warn loop format] : []) - SHORTCUTS
  names.reject! { it.start_with?("__") }
  [owner, Module.new.tap do |wrapper|
    names.each do |name|
      wrapper.class_eval <<~RUBY, __FILE__, __LINE__ + 1
        ruby2_keywords def #{name}(*)
          NOTE.bind_call($reached, #{name.inspect}, true) if $reached
          super
        end
      RUBY
    end
  end]
end
wrappers.each { |owner, wrapper| owner.prepend(wrapper) }

CALLS.each do |source, call|
  reached = $reached = {}
  call.call
  $reached = nil
  puts "#{source}: #{reached.keys.sort.join(" ")}"
end

__END__
A H S T (1..3) : map { it } ; select { it } ; reject { it } ; filter_map { it } ; flat_map { [it] } ; find { it } ; to_a
A H S T (1..3) : count ; count { it } ; any? { it } ; all? { it } ; none? { it } ; one? { it } ; any? ; all?(Integer)
A H S T (1..3) : first ; first(2) ; take(2) ; drop(1) ; take_while { it } ; drop_while { it } ; find_index { it }
A H S T (1..3) : each_with_index { it } ; each_with_object(1) { it } ; each_slice(2) { it } ; each_cons(2) { it }
A H S T (1..3) : group_by { 1 } ; partition { it } ; tally ; uniq ; uniq { it } ; compact ; to_set ; zip([1]) ; zip([1]) { it }
A H S T (1..3) : sort ; sort_by { 1 } ; min_by { 1 } ; max_by { 1 } ; minmax_by { 1 } ; grep(Integer) ; grep_v(Integer) { it }
A H S T (1..3) : inject { _2 } ; cycle(2) { it } ; reverse_each { it } ; each_entry { it } ; to_h { [1, 2] } ; each { it }
A H S T : min ; max ; min(2) ; minmax ; sum { 1 } ; include?(1)
A H S T : lazy.map { it }.select { it }.first(1) ; chunk_while { true }.to_a ; slice_when { _2 }.to_a ; chunk { 1 }.to_a
A : each_index { it } ; dup.map! { it } ; index { it } ; each.with_index { it } ; map.with_index { it } ; each.next
A : each.with_object(1) { it } ; inject(:+) ; sum ; each.size ; lazy.take(2).to_a ; lazy.zip([1]).to_a ; chain([1]).to_a
H : each_key { it } ; each_value { it } ; transform_values { it } ; each_pair { _2 }
S : |([3]) ; -(T) ; &(T) ; ^([1]) ; |(S) ; -(S) ; &(S) ; ^(S) ; subset?(S) ; superset?(S) ; intersect?(S) ; disjoint?(S)
S : dup.add?(1) ; dup.delete?(1) ; dup.merge(T) ; dup.replace([1]) ; dup.delete_if { it } ; dup.map! { it } ; size ; join
S : flatten ; classify { 1 } ; inspect
Set : new([1]) ; new(T) ; new([1]) { it } ; [](1)
Array : new(2) { it }
3 : times { it } ; upto(4) { it } ; downto(2) { it } ; step(5, 2) { it } ; then { it } ; tap { it }
(1..3) : step(2) { it }
("a".."c") : each { it } ; step(2) { it }
"ab" : each_char { it } ; each_byte { it }
Pair.new(1,2) : each { it } ; each_pair { it } ; select { it } ; values_at(0, 0..1)
ENV : fetch("PRONG_UNSET", 1) ; keys ; values ; size ; empty? ; to_h ; slice("PRONG_UNSET") ; each_key { it } ; delete("PRONG_UNSET")
Thread.current : keys ; key?(:a) ; fetch(:a, 1) ; thread_variables
Dir : children("/") ; entries("/") ; glob("/d*") ; empty?("/")
Kernel : loop { break }
