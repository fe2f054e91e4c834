# What EncodingTranscript does with the libraries that read and write text a piece at a time.
require "csv"
require "stringio"
require "strscan"
require "tmpdir"
require "zlib"

EncodingTranscript.library "stringio", {
  write: ->(a, b, c) { StringIO.new(a).then { [it.seek(0, IO::SEEK_END), it.write(b), it.write(c), it.external_encoding] } },
  overwrite: ->(a, b) { StringIO.new(a).then { [it.pos = pick(0, 1, 20), it.write(b), it.pos] } },
  append: ->(a, b) { StringIO.new(a, pick("a", "w", "wb", "a:utf-8", "w:iso-8859-1")).then { [it.write(b), it.external_encoding] } },
  fresh: ->(a, b) { StringIO.new.then { [it.write(a, b), it.string] } },
  set_encoding: ->(a, b) { StringIO.new(a).set_encoding(encoding).then { [it.read, it.write(b), it.string] } },
  frozen: ->(a) { StringIO.new(a.freeze).set_encoding(encoding).then { [it.getc, it.gets, it.read] } },
  binmode: ->(a, b) { StringIO.new(a).binmode.then { [it.read, it.write(b), it.string] } },
  puts: ->(a, b) { StringIO.new(a.clear).then { [it.puts(b, 1), it.print(b, :é)] } },
  printf: ->(a, b) { StringIO.new(a.clear).printf("%s|%3s", narrow(b), narrow(b)) },
  putc: ->(a, b) { StringIO.new(a).then { [it.pos = pick(0, a.bytesize), it.putc(pick(b, 233))] } },
  read: ->(a, b) { StringIO.new(a).then { [it.read(pick(0, 1, 3)), it.read(pick(nil, 2), b), it.read, it.read] } },
  partial: ->(a, b) { StringIO.new(a).send(pick(:sysread, :readpartial, :read_nonblock), pick(0, 3), *pick([], [b])) },
  sysread: ->(a) { StringIO.new(a).sysread },
  pread: ->(a, b) { StringIO.new(a).pread(pick(0, 2), 1, *pick([], [b])) },
  characters: ->(a) { StringIO.new(a).send(pick(:each_char, :each_codepoint)).to_a },
  lines: ->(a) { StringIO.new(a).readlines(chomp: pick(true, false)) },
  paragraphs: ->(a) { StringIO.new(around("@\n\n\n@", a)).readlines("", chomp: pick(true, false)) },
  separator: ->(a, b) { StringIO.new(a).readlines(b[0] || "a", chomp: pick(true, false)) },
  limit: ->(a) { StringIO.new(a.scrub).then { [it.gets(pick(0, 1, 2, 3)), it.gets(nil, pick(1, 2, 5))] } },
  ungetc: ->(a, b) { StringIO.new(a).then { [it.getc, it.ungetc(pick(b, b, 65, 0xe0a2)), it.read] } },
  ungetbyte: ->(a, b) { StringIO.new(a).then { [it.getc, it.ungetbyte(b), it.read] } },
  mark: ->(a) { StringIO.new(around("\uFEFF@", a)).then { [it.set_encoding_by_bom, it.external_encoding, it.read] } },
  mark_mode: ->(a) { StringIO.new(around("\uFEFF@", a), "r:bom|utf-8").then { [it.external_encoding, it.read] } },
  replace: ->(a, b) { StringIO.new(a).set_encoding(encoding).then { [it.string = b, it.external_encoding, it.read] } },
  reopen: ->(a, b) { StringIO.new(a).set_encoding(encoding).reopen(b).then { [it.external_encoding, it.read] } },
  truncate: ->(a) { StringIO.new(a).then { [a.valid_encoding?, it.truncate(pick(1, 2, 15))] } },
  copy_stream: ->(a, b) { IO.copy_stream(StringIO.new(a), StringIO.new(narrow(b).clear)) }
}

EncodingTranscript.library "csv", {
  generate: ->(a, b) { CSV.generate { it << [1, a] << [b] } },
  generate_onto: ->(a, b) { CSV.generate(a) { it << [b] } },
  generate_line: ->(a, b) { [CSV.generate_line([a, b]), CSV.generate_line([a], encoding:)] },
  parse: ->(a) { CSV.parse(around("@,b\n1,@", a)) }
}

EncodingTranscript.library "strscan", {
  getch: ->(a) { StringScanner.new(a).then { [it.getch, it.charpos, it.get_byte, it.peek(2), it.getch, it.rest] } },
  regexp: lambda { |a|
    scanner = StringScanner.new(a)
    [scanner.send(pick(:scan, :scan_until, :check_until, :skip_until), pick(/./, /\w+/, /é|日/, /[^a]/n, /\xC3/n, /b/u, /./e)),
     scanner.matched, scanner.pre_match, scanner.post_match, scanner.rest]
  },
  string: ->(a, b) { StringScanner.new(a).then { [it.send(pick(:scan, :scan_until), pick(b, a.byteslice(-1, 1) || "", a[0, 1], a[1, 1] || "")), it.matched, it.rest] } },
  inside: ->(a) { StringScanner.new(a.force_encoding("UTF-8")).then { [it.get_byte, it.charpos, it.scan(/./), it.rest] } },
  captures: ->(a) { StringScanner.new(a).then { [it.scan(/(?<é>.)(?<b>.)?/), it.captures, it[:é], it.named_captures, it.values_at(0, 2)] } },
  concat: ->(a, b) { StringScanner.new(a).then { [it.getch, (it << b).rest, it.terminate.rest, it.peek(1)] } },
  integer: ->(a) { StringScanner.new(around("12@", a)).then { [it.scan_integer, it.matched] } },
  inspect: ->(a) { StringScanner.new(a).then { [it.inspect, it.getch, it.inspect] } }
}

gzip = ->(text, **options) { Zlib::GzipReader.new(StringIO.new(Zlib.gzip(text)), **options) }
EncodingTranscript.library "zlib", {
  deflate: ->(a) { Zlib.deflate(a).then { [it, Zlib.inflate(it), Zlib.gunzip(Zlib.gzip(a)), Zlib.gzip(a).encoding] } },
  stream: ->(a, b) { Zlib::Deflate.new.then { [it.deflate(a).encoding, it.flush.encoding, (it << b).finish, it.flush_next_out, it.flush_next_in] } },
  buffer: ->(a, b) { Zlib::Inflate.new.inflate(Zlib.deflate(a), buffer: b) },
  checksum: ->(a) { [Zlib.crc32(a), Zlib.adler32(a), Zlib.zlib_version.encoding] },
  read: ->(a) { with_internal { gzip.(a).then { [it.external_encoding, it.read(pick(0, 1)), it.read, it.read] } } },
  external: ->(a) { gzip.(a.scrub, external_encoding: a.encoding).then { [it.getc, it.gets(pick(1, 2, 9)), it.readpartial(1), it.read] } },
  internal: lambda { |a|
    reader = gzip.(a, external_encoding: a.encoding, internal_encoding: encoding, **pick({}, { invalid: :replace, undef: :replace }))
    reader.send(pick(:read, :gets, :readlines))
  },
  pair: ->(a) { gzip.(a, encoding: pick("iso-8859-1:utf-8", "binary", "euc-jp")).read },
  lines: ->(a) { gzip.(a, encoding: a.encoding).readlines(pick("\n", "a", nil)) },
  characters: ->(a) { gzip.(a, encoding: a.encoding).each_char.to_a },
  ungetc: ->(a, b) { gzip.(a).then { [it.ungetc(b), it.read] } },
  partial: ->(a, b) { gzip.(a).readpartial(3, b) },
  zcat: ->(a) { Zlib::GzipReader.zcat(StringIO.new(Zlib.gzip(a) * 2)) },
  write: lambda { |a, b|
    options = pick({}, { external_encoding: "iso-8859-1" }, { encoding: "euc-jp:utf-8" }, { encoding: "utf-8:binary" })
    writer = Zlib::GzipWriter.new(StringIO.new("".b), **options)
    [writer.write(a), writer.puts(b), Zlib.gunzip(writer.finish.string)]
  },
  header: lambda { |a|
    writer = Zlib::GzipWriter.new(StringIO.new("".b))
    writer.orig_name = writer.comment = a
    [writer.orig_name, Zlib::GzipReader.new(StringIO.new(writer.finish.string)).then { [it.orig_name, it.comment] }]
  }
}

folder = Dir.mktmpdir
at_exit { FileUtils.remove_entry(folder) }
path = "#{folder}/text"
holding = ->(text) { path.tap { File.binwrite(path, text) } }
EncodingTranscript.library "io", {
  write: ->(a, b) { [File.open(path, pick("w", "wb", "w:utf-8", "w:iso-8859-1", "wb:utf-16le", "w:binary", "w:us-ascii")) { it.write(a.scrub, narrow(b)) }, File.binread(path)] },
  write_internal: ->(a) { with_internal { [File.write(path, a), File.binread(path)] } },
  write_options: ->(a) { [File.write(path, narrow(a), encoding:, **pick({ invalid: :replace, undef: :replace }, { crlf_newline: true }, { xml: :text })), File.binread(path)] },
  puts: ->(a) { [File.open(path, "wb", encoding:) { [it.puts(a.scrub!), it.print(a), it.putc(a)] }, File.binread(path)] },
  syswrite: ->(a) { [File.open(path, "wb", encoding:) { it.send(pick(:syswrite, :write_nonblock), a.scrub) }, File.binread(path)] },
  read: ->(a) { with_internal { File.read(holding.(a), **pick({}, { mode: "rb" }, { encoding: a.encoding })) } },
  convert: lambda { |a|
    File.open(holding.(a), "rb", external_encoding: a.encoding, internal_encoding: encoding) do
      [it.internal_encoding, it.send(pick(:read, :gets, :readlines, :getc))]
    end
  },
  replace: ->(a) { File.read(holding.(a), mode: "rb", encoding: "#{a.encoding}:#{encoding}", invalid: :replace, undef: :replace) },
  newlines: ->(a) { File.open(holding.(a), "rt", encoding: a.encoding, &pick(:read, :readlines)) },
  buffer: ->(a, b) { File.open(holding.(a)) { it.send(pick(:read, :readpartial, :sysread, :read_nonblock), pick(0, 3), b) } },
  whole_buffer: ->(a, b) { File.open(holding.(a), "rb", encoding: a.encoding) { [it.pread(1, 0), it.read(nil, b), it.read] } },
  characters: ->(a) { File.open(holding.(a), "rb", encoding: a.encoding) { it.send(pick(:each_char, :each_codepoint)).to_a } },
  lines: ->(a) { File.open(holding.(a), "rb", encoding: a.encoding) { it.readlines(chomp: pick(a.encoding.ascii_compatible?, false)) } },
  separator: ->(a, b) { File.open(holding.(a), "rb", encoding: a.encoding) { it.readlines(pick(a.scrub[1], b.scrub[0]) || "a") } },
  limit: ->(a) { File.open(holding.(a), "rb", encoding: pick("UTF-8", "BINARY")) { [it.gets(pick(0, 1, 2, 3)), it.gets("a", pick(1, 2, 5))] } },
  ungetc: ->(a, b) { File.open(holding.(a), "rb", encoding: a.encoding) { [it.ungetc(pick(b, 233)), it.read] } },
  mark: ->(a) { File.open(holding.(around("\uFEFF@", a)), pick("rb:bom|utf-8", "r:bom|utf-8:utf-8")) { [it.external_encoding, it.read] } },
  pipe: ->(a) { IO.pipe(*pick([], [encoding], ["iso-8859-1:utf-8"])) { |from, to| [to.write(a), to.close, from.read] } },
  names: lambda { |a|
    Dir.mktmpdir(nil, folder) do |inside|
      Dir.chdir(inside) do
        name = around("f@", a.scrub)
        [File.open(name, "w", &:path), Dir.children(".", **pick({}, { encoding: })), Dir.glob(around("*", a[0, 0])),
         File.realpath(name).encoding, File.symlink(name, "link"), File.readlink("link"), Dir.pwd.encoding]
      end
    end
  }
}
