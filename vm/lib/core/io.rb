class IO
  module WaitReadable
  end

  module WaitWritable
  end

  class << self
    def pipe(external = nil, internal = nil, **options)
      reading, writing = Primitive.io_make_pipe
      reader = allocate
      writer = allocate
      dynamic(reader).initialize(reading, RDONLY)
      dynamic(writer).initialize(writing, WRONLY)
      writer.sync = true
      [reader, writer].each { it.binmode } if options[:binmode]
      reader.set_encoding(external, internal, **options) if external || (options.any? && !options[:binmode])
      return [reader, writer] unless block_given?

      begin
        yield reader, writer
      ensure
        reader.close
        writer.close
      end
    end

    def foreach(path, *format, chomp: false, **options, &block)
      return to_enum(:foreach, path, *format, chomp:, **options) unless block

      file = Primitive.io_open_for_reading(path, options)
      while (line = file.gets(*format, chomp:))
        raise ArgumentError, "invalid limit: 0 for foreach" if line.empty? && format.last.equal?(0)

        yield line
      end
    ensure
      file&.close
    end

    def readlines(path, *format, chomp: false, **options)
      file = Primitive.io_open_for_reading(path, options)
      file.readlines(*format, chomp:)
    ensure
      file&.close
    end

    def popen(*arguments, **options, &) = Process::Pipe.open(self, arguments, options, &)

    def copy_stream(source, destination, length = nil, offset = nil)
      StreamCopy.new(length, offset).run(source, destination)
    end
  end
end

module Kernel
  module_function

  def gets(...) = dynamic(ARGF).gets(...)

  def readline(...) = dynamic(ARGF).readline(...)

  def readlines(...) = dynamic(ARGF).readlines(...)

  def test(command, *paths) = FileTest::Command.run(command, paths)

  # Loading the class replaces this method.
  def Pathname(path) = Pathname === path ? path : Pathname.new(path)

  # The library replaces this method.
  def pp(*objects)
    dynamic(self).require "pp"
    dynamic(self).pp(*objects)
  end
end

# An aliased method is replaced without a warning.
[Kernel, Kernel.singleton_class].each { |owner| owner.alias_method(:pp, :pp) }
