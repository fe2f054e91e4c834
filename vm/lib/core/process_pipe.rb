# autoload: Process::Pipe
# IO.popen.
class Process::Pipe
  STREAM_OPTIONS = %i[
    mode flags encoding external_encoding internal_encoding binmode textmode invalid undef replace fallback xml
    newline universal_newline crlf_newline cr_newline
  ].freeze

  def self.open(stream_class, arguments, options, &block)
    stream = new(arguments, options).start(stream_class, &block)
    return stream unless stream && block

    begin
      yield stream
    ensure
      stream.close
    end
  end

  def initialize(arguments, options)
    options = arguments.pop.merge(options) if arguments.size > 1 && Hash === arguments.last
    @variables = Hash === arguments.first ? arguments.shift : {}
    unless arguments.size.between?(1, 2)
      raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..2)"
    end

    @command, @mode = arguments
    @mode = Integer.try_convert(@mode) || Primitive.io_convert_string(@mode) if @mode
    @stream_options = options.slice(*STREAM_OPTIONS)
    @spawn_options = options.except(*STREAM_OPTIONS)
    @access = Primitive.io_mode_flags(@mode, @stream_options) & (File::WRONLY | File::RDWR)
  end

  def start(stream_class, &)
    reader, child_output = Primitive.io_make_pipe unless @access == File::WRONLY
    child_input, writer = Primitive.io_make_pipe unless @access == File::RDONLY
    own = [reader, writer].compact.map { |descriptor| stream_class.for_fd(descriptor) }
    childs = { 0 => child_input, 1 => child_output }.compact.transform_values { |descriptor| IO.for_fd(descriptor) }
    pid = @command == "-" ? fork_with(own, childs, &) : Process.spawn(*spawn_arguments(childs))
    return unless pid

    own.each { |stream| Primitive.io_set_mode(stream, @mode, @stream_options).sync = true }
    Primitive.io_adopt_child(own[0], pid, own[1])
  ensure
    childs&.each_value { it.close }
    own&.each { it.close } unless pid
  end

  private

  def spawn_arguments(childs)
    words = Array.try_convert(@command)&.dup
    return [@variables, Primitive.io_convert_string(@command), @spawn_options.merge(childs)] unless words

    options = Hash === words.last ? words.pop : {}
    variables = Hash === words.first ? words.shift : {}
    words[0] = [words[0], File.path(words[0])] unless words.empty? || Array === words[0]
    [variables.merge(@variables), *words, options.merge(@spawn_options, childs)]
  end

  def fork_with(own, childs)
    pid = Process.fork
    return pid if pid

    own.each { it.close }
    childs.each_pair { |target, stream| [STDIN, STDOUT][target].reopen(stream) }
    STDOUT.sync = true
    return unless block_given?

    yield nil
    [$stdout, $stderr].each { dynamic(it).flush }
    exit!(0)
  end
end
