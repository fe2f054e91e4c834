# frozen_string_literal: false

# Prints the CPU seconds of operations at a size and at four times that size, to show which grow faster than their input.
# usage: growth.rb [REGEXP]
%w[csv erb json set stringio strscan timeout tmpdir yaml].each { |library| require library }

SIZE = 10_000
CPU_LIMIT_SECONDS = 2

def deep(n) = n.times.inject([]) { |inner, _| [inner] }
def deep_hash(n) = n.times.inject({}) { |inner, _| { key: inner } }
def text(n, encoding = "UTF-8") = ("да, нет 12\n" * n).encode(encoding)
def dense(n, encoding) = ("日本語の文章" * n).encode(encoding)
def names(n, prefix = "v") = Array.new(n) { |index| "#{prefix}#{index}" }
def lines(n) = Array.new(n) { |index| yield index }.join("\n")
def with_fields(n) = Class.new.new.tap { |object| names(n, "@v").each { |name| object.instance_variable_set(name, 1) } }

# Each line is one operation on `n` things.
OPERATIONS = <<~'RUBY'.lines(chomp: true)
  CSV.parse(("1,\"Zoë,  Müller\",Köln\r\n" * n).encode("Windows-1252")) { |row| row[1].gsub(/\s+/, " ") }
  CSV.parse(("1,\"東京  都\",表\r\n" * n).encode("Shift_JIS")) { |row| row[1].gsub(/\s+/, " ") }
  %w[UTF-8 KOI8-R EUC-JP].each { |e| s = StringScanner.new(text(n, e)); nil while s.scan(/[[:word:]]+/)&.match?(/\d/) || s.getch }
  %w[UTF-8 KOI8-R EUC-JP].each { |e| text(n, e).gsub(/[[:word:]]+/) { |word| word.sub(/\d/, "") } }
  %w[UTF-8 KOI8-R EUC-JP].each { |e| text(n, e).scan(/\b./); text(n, e).split(/,\s*/); text(n, e).gsub(",", "") }
  text(n, "UTF-16LE").scan(Regexp.new("^.+$".encode("UTF-16LE")))
  %w[Shift_JIS EUC-JP].each { |e| dense(n, e).match?(/.\B\d/) }
  %w[Shift_JIS EUC-JP].each { |e| dense(n, e).match?(/(?<=..)\d/) }
  %w[Shift_JIS EUC-JP].each { |e| dense(n, e).match?(/.+\b\d/) }
  %w[Shift_JIS EUC-JP].each { |e| dense(n, e).rindex(/\d/) }
  %w[Shift_JIS EUC-JP].each { |e| dense(n, e).reverse; dense(n, e).rindex("x"); dense(n, e).chars }
  %w[UTF-8 KOI8-R EUC-JP].each { |e| s = text(1, e); part = s.dup; n.times { (s << part).match?(/\n\z/) } }
  %w[UTF-8 KOI8-R EUC-JP].each { |e| s = text(1, e); part = s.dup; n.times { (s << part).match?(/\Ax/) } }
  %w[UTF-8 KOI8-R EUC-JP].each { |e| s = StringScanner.new(text(1, e)); part = text(1, e); n.times { (s << part).scan(/.*\n/) } }
  s = +""; n.times { s << "<li>an item</li>\n"; s.match?(/(?:\r\n|;)\Z/) }
  s = text(n); s.rindex(/x/); s.rpartition(/\d\dx/); s.rindex(/\A./); s.rindex(/x\z/)
  s = "a" * 10 * n; s.rindex(/a+b/)
  s = "ab " * n; s = s.rpartition(/ /).first until s.empty?
  s = text(n).freeze; at = s.bytesize; at = s.byterindex(/\n/, at)&.pred while at&.positive?
  s = text(n); s.scan(/\d+/) { $~.begin(0) }
  s = text(n); at = 0; at += 1 while (at = s.index(/\n/, at))
  s = text(n); s = $' while s =~ /\n/
  s = text(n); nil while s.sub!(/\A.*\n/, "")
  s = text(n); nil while s.slice!(/\A.*\n/)
  (" " * 10 * n + "x").match?(/\s+\z/)
  ("a" * 10 * n).match?(/.*b|(a|b)*c/)
  ("a" * n).match?(/(?:(a*)|(b))*c/)
  Regexp.union(names(n)).match?("v")
  Regexp.new(names(n).map { |name| "(?<#{name}>a)" }.first(n / 2).join).match("a" * n).named_captures
  Regexp.new("[#{Array.new(n / 5) { |index| (0x20000 + 2 * index).chr('UTF-8') }.join}]", "i").match?("é")
  Regexp.new("s" * n, "i").match?("ß" * n)
  k = Class.new; names(n, "@v").each { |name| k.new.instance_variable_set(name, 1) }
  o = with_fields(n); o.instance_variables.each { |name| o.remove_instance_variable(name) }
  o = with_fields(n); o.dup.instance_variables.each { |name| o.instance_variable_get(name) }; o.inspect
  k = Class.new; all = names(20, "@v"); n.times { o = k.new; all.shuffle.each { |name| o.instance_variable_set(name, 1) } }
  deep(n).hash
  deep(n).join
  deep(n / 8).inspect
  deep(n) == deep(n)
  deep(n).eql?(deep(n))
  deep(n) <=> deep(n)
  deep(n).flatten
  Marshal.load(Marshal.dump(deep(n)))
  deep_hash(n).hash
  deep_hash(n) == deep_hash(n)
  deep(n).dig(*[0] * n)
  File.join(deep(n))
  StringIO.new.puts(deep(n))
  k = Struct.new(:rest); a, b = Array.new(2) { n.times.inject(nil) { |rest, _| k.new(rest) } }; a == b && a.hash
  n.times.inject(Set[]) { |inner, _| Set[inner.size, inner.object_id] }
  eval("a = 1; " + (["a"] * n).join(" && "))
  eval("a = nil; " + (["a"] * n).join(" || "))
  eval("a = 1; " + (["a"] * n).join(" + "))
  eval("1" + ".succ" * n)
  eval("a = 1; if a == 0 then 0\n#{lines(n / 4) { |i| "elsif a == -#{i} then #{i}" }}\nend")
  eval("case 1\n#{lines(n) { |i| "when 'v#{i}' then #{i}" }}\nend")
  eval("case [1]\n#{lines(n / 4) { |i| "in [#{i}, a] then a" }}\nelse 0 end")
  eval("proc { #{lines(n / 2) { |i| "v#{i} = #{i}" }} }").call
  eval("[#{lines(n) { |i| "'v#{i}', #{i}.5, :s#{i}," }}]")
  eval("{#{lines(n) { |i| "v#{i}: [#{i}]," }}}")
  eval("Class.new { #{lines(n) { |i| "def v#{i} = @v#{i}" }} }")
  eval(lines(n) { |i| "begin; #{i}; rescue; 0; end" })
  eval(lines(n) { |i| "[#{i}].each { it }" })
  eval("a = 1; \"#{'#{a} ' * n}\"")
  ERB.new("<p><%= 1 %></p>\n" * n).result
  b = binding; names(n / 4).each { |name| b.local_variable_set(name, 1) }
  (n / 2).times.inject(Class.new) { |parent, _| Class.new(parent) }.new.to_s
  k = Class.new; (n / 8).times { k.include(Module.new) }; k.ancestors
  k = Class.new; (n / 8).times { k.prepend(Module.new) }; k.new.to_s
  k = Class.new; Array.new(n) { Class.new(k) }.then { |all| k.subclasses.size + all.size }
  k = Class.new; all = Array.new(n / 4) { Class.new(k) }; names(n / 4).each { |name| k.define_method(name) { all } }
  m = Module.new; Array.new(n) { Object.new.extend(m) }
  k = Class.new; names(n).each { |name| k.attr_accessor(name); k.new.send(name) }; k.instance_methods.each { |name| k.remove_method(name) if name.start_with?("v") }
  m = Module.new; names(n, "C").each { |name| m.const_set(name, 1) }; m.constants.each { |name| m.send(:remove_const, name) }
  k = Class.new; names(n, "@@v").each { |name| k.class_variable_set(name, 1) }; k.class_variables
  names(n, "$v").each { |name| eval("#{name} = 1") }; global_variables
  Struct.new(*names(n / 2).map(&:to_sym)).then { |k| s = k.new; k.members.each { |name| s[name] }; s.to_h }
  Data.define(*names(n / 4).map(&:to_sym)).then { |k| k.new(**k.members.to_h { |name| [name, 1] }) }
  proc { |**all| all }.call(**names(n).to_h { |name| [name.to_sym, 1] })
  File.fnmatch?("{" * n + "a" + "}" * n, "a", File::FNM_EXTGLOB)
  File.fnmatch?("*a" * 20 + "b", "a" * n)
  File.expand_path("a/../" * n); File.basename("a/" * n); File.join(names(n))
  a = (1..n).to_a; n.times { a.push(a.shift) }; n.times { |i| a.unshift(i) }; n.times { a.unshift(a.pop) }
  a = (1..10 * n).to_a; a = a.drop(1) until a.empty?
  a = (1..10 * n).to_a; a = a[1..] until a.empty?
  a = (1..10 * n).to_a; a.slice!(0, 2) until a.empty?
  a = names(n); a - a; a & a; a | a; a.uniq; a.intersect?(a.map(&:upcase)); a.difference(a)
  a = (1..10 * n).to_a; a.sort; a.reverse.sort; ([1] * a.size).sort; (a + a.reverse).sort; a.max(n); a.sample(n)
  a = (1..10 * n).to_a; a.dup.delete_if(&:odd?); a.dup.select!(&:odd?); ([1] * a.size).delete(1)
  h = (1..n).to_h { |i| [i, i] }; (10 * n).times { |i| h.shift; h[-i] = i }
  h = (1..n).to_h { |i| [i, i] }; (10 * n).times { |i| h.delete(h.first[0]); h[-i] = i }
  h = {}; n.times { |i| h[i << 32] = h[i.to_f] = h[[i, -i]] = h[{ i => i }] = h[2**70 * i] = h[i..i] = h[Set[i]] = 1 }
  s = +""; (10 * n).times { s << "é"; s.bytesize; s.end_with?("é"); s.valid_encoding? }
  s = "a" * 10 * n; s.size.times { |i| s[i] = "b" }
  s = "a" * 10 * n; s.size.times { |i| s.setbyte(i, 98); s.getbyte(i) }
  s = text(n); s.chop! until s.empty?
  s = text(n); s[-1] while s.chomp!.nil? ? s.chop! : true
  s = "a" * 20 * n; s.index("a" * n + "b"); s.include?("b" + "a" * n)
  s = "a" * 20 * n; s.rindex("a" * n + "b")
  s = text(n); s.tr(dense(n / 10, "UTF-8"), "x"); s.count(s); s.delete(s); s.squeeze(s)
  s = "e" + "\u0301" * n; s.grapheme_clusters; s.scan(/\X/); ("🇩🇪" * n).grapheme_clusters
  ("z" * 10 * n).succ; ("9" * 10 * n).to_i.to_s; ("1" * 10 * n).to_f; ("1" * n).to_r; (7**n).digits
  format("%s " * n, *1..n); format("%<a>s " * n, a: 1); Time.at(0).strftime("%Y " * n); (1..n).to_a.pack("N" * n)
  io = StringIO.new(text(n)); nil while io.gets; io.rewind; nil while io.getc; n.times { io.write("é") }
  io = StringIO.new(+""); (10 * n).times { io.ungetc("a") }
  r, w = IO.pipe; t = Thread.new { w.write("a" * 1000 * n); w.close }; r.gets; t.join
  q = Queue.new; (10 * n).times { |i| q << i }; q.pop until q.empty?
  Array.new(n) { Mutex.new.lock }.each(&:unlock)
  names(n).each { |name| Thread.current[name] = 1; Thread.current.thread_variable_set(name, 1); Fiber[name.to_sym] = 1 }
  Array.new(n / 20) { Thread.new { sleep } }.each(&:kill).each(&:join)
  Array.new(n / 4) { Fiber.new { Fiber.yield }.tap(&:resume) }.each(&:resume)
  n.times.inject(nil) { |cause, _| raise("a", cause:) rescue $! }
  f = ->(left) { left.zero? ? raise("a") : (begin; f.(left - 1); ensure; $!; end) }; f.(n / 10) rescue nil
  n.times { at_exit {} }; o = Object.new; Array.new(n) { ObjectSpace.define_finalizer(Object.new, o.method(:equal?)) }
  m = ObjectSpace::WeakMap.new; all = names(n); all.each { |name| m[name] = name }; all.each { |name| m.delete(name) }
  JSON.parse(JSON.generate(names(n).to_h { |name| [name, [name]] })); YAML.load(YAML.dump(names(n / 4)))
  Dir.mktmpdir { |dir| names(n / 16).each { |name| File.write("#{dir}/#{name}.rb", ""); require "#{dir}/#{name}" } }
  $LOADED_FEATURES.concat(names(n, "/v")); n.times { require "json" }
  m = Module.new; names(n, "C").each { |name| m.autoload(name, "/#{name}") }; m.constants
  f = ->(left) { left.zero? ? (10 * n).times { $! } : f.(left - 1) }; f.(n / 10)
  f = ->(left) { left.zero? ? (5 * n).times { caller_locations(1, 1) } : f.(left - 1) }; f.(n / 10)
  f = ->(left) { left.zero? ? (5 * n).times { catch { |tag| throw tag } } : f.(left - 1) }; f.(n / 10)
  f = ->(left) { left.zero? ? (n / 5).times { GC.start(full_mark: false) if it % 500 == 0; proc {} } : f.(left - 1) }; f.(n / 10)
  m = Module.new; all = Array.new(n / 4) { Class.new { include m } }; names(n / 4).each { |name| m.define_method(name) { all } }
  m = Module.new; Array.new(n / 2) { Class.new { def to_s = "" }.new.tap(&:to_s) }.each { |o| o.extend(m).to_s }
  Array.new(n) { Object.new.tap { |o| def o.name = 1; o.name } }
  Array.new(n / 2) { eval("Class.new { def call = Comparable }").new.tap(&:call) }.each { |o| o.class.const_set(:Comparable, 1); o.call }
  k = Class.new { def v = 1 }; o = k.new; n.times { |i| k.define_method(:v) { i }; o.v }
  all = names(10 * n).map(&:to_sym); all.each(&:to_proc); Symbol.all_symbols
  all = Array.new(10 * n) { +"" }; all.each { |s| s.object_id; s.instance_variable_set(:@v, 1) }; GC.start
  names(n / 4).each { |name| ENV[name] = "1" }; ENV.to_h
  h = names(n).to_h { |name| [name, 1] }; h.keys.each { |key| h.delete(key); h.first; h.any? }
  h = names(10 * n).to_h { |name| [name, 1] }; h.keys.drop(1).each { |key| h.delete(key) }; n.times { h.each {}; h.keys }
  h = names(10 * n).to_h { |name| [name, 1] }; n.times { h.clear; h[1] = 1 }
  h = names(10 * n).to_h { |name| [name, 1] }; h.keys.reverse_each { |key| h.delete(key); h[key] = 1; h.delete(key) }
  s = names(n).to_set; n.times { |i| s.intersect?(Set[i]); s & [i]; s.superset?(Set[i]); s.merge([i]) }
  a = []; (10 * n).times { |i| a.concat([i]); a.last(2); a.first(2); a[-3..] }
  a = []; (10 * n).times { |i| a.insert(-1, i); a[a.size, 0] = [i]; a.delete_at(-1) }
  a = (1..10 * n).to_a; a.delete_at(0) until a.empty?
  a = (1..10 * n).to_a; n.times { |i| a.first(100); a[i, 100]; a[i] = 0 }
  a = (1..10 * n).to_a; n.times { a.dup; a.bsearch { it > n }; a.sample; a.take(1); a.lazy.first }
  a = Array.new(n) { [it, [it]] }; a.flatten!; a.sum([]) { [] }; a.each_cons(2).count; a.each_slice(1).to_a.transpose
  s = text(n); n.times { |i| s.byteslice(i, 9); s.start_with?("да"); s.end_with?("\n"); s[0]; s[-1]; s.empty? }
  s = text(n); n.times { s.dup; s.b; s.to_s.ascii_only?; s.each_line { break }; s.each_char { break }; s.split(" ", 2) }
  s = text(n); s = s.partition("\n").last until s.empty?
  s = "line\n" * 10 * n; s = s.byteslice(5..) until s.empty?
  s = "line\n" * 10 * n; s.slice!(0, 5) until s.empty?
  s = "line\n" * 4 * n; nil while s.delete_prefix!("line\n")
  s = "line\n" * 4 * n; nil while s.delete_suffix!("line\n")
  s = +""; (10 * n).times { s << "ab "; s.rstrip!; s.chomp!("b"); s.force_encoding("UTF-8"); s.size }
  s = "".b; (10 * n).times { |i| s << "\xFF".b << i % 256; [i].pack("N", buffer: s) }
  s = "a" * 40 * n; n.times { |i| s.unpack1("N", offset: i); s.bytesplice(i, 1, "b"); s.index("b", i) }
  s = "\xFF" * 10 * n; s.scrub; s.scrub { "?" }; s.inspect; s.chars; s.encode("UTF-16LE", invalid: :replace)
  s = text(n); s.gsub(/\d/, "1" => "x"); s.gsub(/(?<a>\d)/, '\k<a>'); s.gsub(//, "-"); s.split(//); s.scan(/\G./m)
  s = StringScanner.new(text(n)); until s.eos? do s.scan(/\d+/) || s.scan_until(/ /) || s.getch; s.peek(1); s.rest_size; s.bol? end
  s = "line\n" * n; n.times { s.match?(/\Aline/); s.match?(/^line/); s.start_with?(/x/); s =~ /l/; s[/\n\z/] }
  io = StringIO.new; (10 * n).times { io << "é"; io.string; io.pos }; io.rewind; nil while io.read(1)
  (1..n).lazy.map { it }.select(&:even?).zip(1..n).first(n); e = (1..n).each; n.times { e.next }
  (1..n).sum { |i| Rational(i, 7) }; (1..10**30).step(3).first(n); ("a".."zzzz").first(n); (0..n).to_a.minmax
RUBY

def cpu_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

# In a process of its own, so that one operation's classes and garbage do not slow the next. A stack overflow is an end too.
def seconds(operation, size)
  IO.popen("-") do |child|
    next Float(child.read, exception: false) || CPU_LIMIT_SECONDS if child

    Process.setrlimit(:CPU, CPU_LIMIT_SECONDS)
    runner = eval("->(n) { #{operation} }")
    started = cpu_time
    begin
      runner.call(size)
    rescue SystemStackError
      nil
    end
    $stdout.syswrite(cpu_time - started)
    exit!
  end
end

times = OPERATIONS.grep(Regexp.new(ARGV.fetch(0, ""))).to_h { |operation| [operation, [SIZE, 4 * SIZE].map { seconds(operation, it) }] }
puts JSON.generate(times:)
