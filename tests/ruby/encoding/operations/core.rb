# What EncodingTranscript does with the core methods that build strings from others.
EncodingTranscript.library "pack", {
  strings: ->(a) { [a].pack(pick("a*", "A5", "Z*", "m", "m0", "M", "u", "H*", "B*")) },
  mixed: ->(a) { pick(["Ua*", 233, a], ["a*U", a, 233], ["U0a*", a], ["C0U", 233], ["mU", a, 233], ["U0C", 233], [""]).then { it.drop(1).pack(it[0]) } },
  buffer: ->(a, b) { pick(["a*", a], ["U", 233], ["m", a], ["C", 233]).then { it.drop(1).pack(it[0], buffer: b) } },
  unpack: ->(a) { a.unpack(pick("a*", "A*", "Z*", "m", "M", "H*", "b*", "U*", "U0a*", "C0U*", "a2U0C*")) },
  template: ->(a) { [1].pack(around("C@", a[0, 0])) }
}

EncodingTranscript.library "format", {
  string: ->(a, b) { format(around(pick("@%s", "%s@", "%5s@", "%-5.2s@", "%.1s"), a.scrub.delete("%".encode(a.encoding))), narrow(b)) },
  two: ->(a, b) { format("%s%s".encode(encoding), a, b) },
  inspect: ->(a) { with_internal { format("%p|%4p".encode(encoding), a, [a]) } },
  character: ->(a) { format("%3c".encode(encoding), pick(a, a, 65, 233, 0xe0a2, 0x110000, -1)) },
  number: ->(a) { format(around("%d %x %.1f @", a), 1, 255, 1.5) },
  named: ->(a, b) { format(around("%<@>s", a), { a.to_sym => b }) },
  join: ->(a, b, c) { [a, [b], 1].join(pick(nil, c)) },
  interpolate: ->(a, b) { pick(1, :s, narrow(b)).then { ["#{a}#{it}", "#{it}#{narrow(b)}", "#{a}", "#{a}x"] } }
}

EncodingTranscript.library "marshal", {
  dump: ->(a, b) { Marshal.dump([a, b, a.dup]) },
  symbols: ->(a, b) { Marshal.dump([a, b, a].map { it.scrub.to_sym }).then { [it, Marshal.load(it)] } },
  load: ->(a, b) { with_internal { Marshal.load(Marshal.dump({ a => b }).force_encoding(encoding), freeze: pick(true, false)) } },
  regexp: ->(a) { Marshal.dump(Regexp.new(Regexp.escape(a))).then { [it, Marshal.load(it)] } },
  stream: ->(a, b) { Marshal.dump(a, StringIO.new(b.clear)).then { Marshal.load(it.tap(&:rewind)) } }
}
