# autoload: ARGF
# The files that ARGV names, read as one stream; or standard input if it names none.
argument_files = Class.new do
  include Enumerable

  attr_reader :argv, :lineno, :inplace_mode

  def initialize(*argv)
    @argv = argv
    @lineno = 0
    @inplace_mode = nil
    @file = nil
    @name = nil
    @is_current = false
    @binary = false
    @encodings = nil
  end

  def to_s = +"ARGF"
  alias_method :inspect, :to_s

  def file
    advance
    @file
  end

  def to_io = dynamic(file).to_io

  def filename
    advance
    @name
  end
  alias_method :path, :filename

  def fileno = dynamic(current("no stream")).fileno
  alias_method :to_i, :fileno

  def lineno=(number)
    $. = @lineno = Primitive.io_convert_integer(number)
  end

  def inplace_mode=(extension)
    @inplace_mode = extension ? Primitive.io_convert_string(extension).dup.freeze : nil
  end

  def binmode
    @binary = true
    dynamic(@file).binmode if @is_current
    self
  end

  def binmode? = @binary

  def set_encoding(*arguments, **options)
    stream = current("no stream to set encoding").set_encoding(*arguments, **options)
    @encodings = [stream.external_encoding, stream.internal_encoding]
    self
  end

  def external_encoding = @encodings&.first || Encoding.default_external

  def internal_encoding = @encodings ? @encodings.last : Encoding.default_internal

  def gets(...)
    line = from_any_file { |stream| dynamic(stream).gets(...) }
    $. = @lineno += 1 if line
    line
  end

  def getc = from_any_file { dynamic(it).getc }

  def getbyte = from_any_file { dynamic(it).getbyte }

  def readline(...) = gets(...) || raise(EOFError, "end of file reached")

  def readchar = getc || raise(EOFError, "end of file reached")

  def readbyte = getbyte || raise(EOFError, "end of file reached")

  def each_line(*format, **options)
    return to_enum(:each_line, *format, **options) unless block_given?

    while (line = gets(*format, **options))
      yield line
    end
    self
  end
  alias_method :each, :each_line

  def each_byte
    return to_enum(:each_byte) unless block_given?

    while (byte = getbyte)
      yield byte
    end
    self
  end

  def each_char
    return to_enum(:each_char) unless block_given?

    while (character = getc)
      yield character
    end
    self
  end

  def each_codepoint
    return to_enum(:each_codepoint) unless block_given?

    each_char { |character| yield character.ord }
  end

  def readlines(...)
    lines = []
    while (line = gets(...))
      lines << line
    end
    lines
  end
  alias_method :to_a, :readlines

  def read(length = nil, buffer = nil)
    result = buffer && Primitive.io_convert_string(buffer).clear
    while advance
      part = dynamic(@file).read(length)
      result = result ? result << part : part if part
      length -= part.bytesize if length && part
      break if length == 0 || !finish_file
    end
    result
  end

  def readpartial(length, buffer = nil)
    read_once(buffer, true) { |stream| dynamic(stream).readpartial(length, buffer) }
  end

  def read_nonblock(length, buffer = nil, exception: true)
    read_once(buffer, exception) { |stream| dynamic(stream).read_nonblock(length, buffer, exception:) }
  end

  def eof?
    raise IOError, "closed stream" unless advance

    dynamic(@file).eof?
  end
  alias_method :eof, :eof?

  def pos = dynamic(current("no stream to tell")).pos
  alias_method :tell, :pos

  def pos=(position)
    current("no stream to set position").pos = position
  end

  def seek(...) = dynamic(current("no stream to seek")).seek(...)

  def rewind
    stream = current("no stream to rewind")
    @lineno -= dynamic(stream).lineno
    dynamic(stream).rewind
  end

  def skip
    finish_file if @is_current
    self
  end

  def close
    finish_file if advance
    @lineno = 0 if @argv.empty?
    self
  end

  def closed? = dynamic(file).closed?

  def to_write_io = @output || raise(IOError, "not opened for writing")

  def write(...) = dynamic(to_write_io).write(...)

  def print(...) = dynamic(to_write_io).print(...)

  def puts(...) = dynamic(to_write_io).puts(...)

  def putc(...) = dynamic(to_write_io).putc(...)

  def printf(...) = dynamic(to_write_io).printf(...)

  def <<(object)
    write(object)
    self
  end

  private

  def current(complaint) = advance ? @file : raise(ArgumentError, complaint)

  # Whether there is a file to read.
  def advance
    @is_current = false if @name == "-" && !@has_names && !@argv.empty?
    @file = $stdin if @name == "-"
    return true if @is_current
    return false if @argv.empty? && @has_names

    @has_names ||= !@argv.empty?
    open_file(@has_names ? File.path(@argv.shift) : "-")
    @is_current = true
  end

  def open_file(name)
    @name = name
    @file = name == "-" ? $stdin : File.new(name)
    dynamic(@file).binmode if @binary
    @file.set_encoding(*@encodings) if @encodings
    replace_file if @inplace_mode && name != "-"
  end

  def replace_file
    @inplace_mode.empty? ? File.unlink(@name) : File.rename(@name, @name + @inplace_mode)
    $stdout = @output = File.new(@name, "w", @file.stat.mode & 0o7777)
  end

  # False when it is standard input for want of any name, which is never left.
  def finish_file
    return false unless @has_names

    dynamic(@file).close unless @name == "-"
    @is_current = false
    $stdout = STDOUT if @output && $stdout.equal?(@output)
    @output&.close
    @output = nil
    true
  end

  def from_any_file
    while advance
      result = yield @file
      return result if result || !finish_file
    end
  end

  # The end of a file other than the last is an empty read.
  def read_once(buffer, raises)
    Primitive.io_convert_string(buffer).clear if buffer
    begin
      result = advance && yield(@file)
    rescue EOFError
      result = nil
    end
    return result if result
    return buffer || +"" if @is_current && finish_file && !@argv.empty?

    raise EOFError, "end of file reached" if raises
  end
end

argument_files.set_temporary_name("ARGF.class")
ARGF = argument_files.new
ARGF.instance_variable_set(:@argv, ARGV)
