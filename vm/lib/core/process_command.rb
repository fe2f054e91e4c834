# autoload: Process::Command
# Turns the arguments of spawn, exec and system into the plan that vm/core/process/spawn.c carries out.
class Process::Command
  SHELL_SYNTAX = /[*?{}\[\]<>()~&|\\$;'`"\n#]|\A[ \t]*[A-Za-z_]\w*=/n
  SHELL_WORDS = %w[
    ! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg fi for getopts
    hash if in jobs read readonly return set shift then times trap type ulimit umask unalias unset until wait while
  ].freeze
  DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin"
  STANDARD_STREAMS = { in: 0, out: 1, err: 2 }.freeze

  def initialize(arguments, allows_exception: false)
    @allows_exception = allows_exception
    @plan = { limits: [] }
    @sources = {}
    options = hash_from(arguments.last)&.tap { arguments.pop }
    @variables = parse_variables(hash_from(arguments.first)&.tap { arguments.shift } || {})
    raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if arguments.empty?

    parse_command(arguments)
    options&.each_pair { |key, value| parse_option(key, value) }
  end

  def spawn = with_plan { |plan| Primitive.process_spawn(plan) }

  def exec = with_plan { |plan| Primitive.process_exec(plan) }

  def system
    status = Process.wait2(spawn)[1]
    raise "Command failed with #{status.to_s.split(" ", 3).last}: #{@name}" if @raises && !status.success?

    status.success? || false
  rescue SystemCallError
    raise if @raises
  end

  private

  def hash_from(object) = String === object || Array === object ? nil : Hash.try_convert(object)

  def text(object)
    string = Primitive.io_convert_string(object)
    raise ArgumentError, "string contains null byte" if string.b.include?("\0")

    string
  end

  def parse_variables(variables)
    variables.to_h do |name, value|
      name = text(name)
      raise ArgumentError, "environment name contains a equal : #{name}" if name.include?("=")

      [name, value.nil? ? nil : text(value)]
    end
  end

  def parse_command(arguments)
    first = arguments.shift
    pair = Array.try_convert(first)
    raise ArgumentError, "wrong first argument" if pair && pair.size != 2

    @name = File.path(pair ? pair[0] : first)
    return parse_line(@name.b) if !pair && arguments.empty?

    @program = @name
    @plan[:arguments] = [pair ? text(pair[1]) : @name, *arguments.map { |argument| text(argument) }]
  end

  def parse_line(line)
    words = line.split(" ")
    if line.match?(SHELL_SYNTAX) || SHELL_WORDS.include?(words[0])
      @program = "/bin/sh"
      @plan[:arguments] = ["sh", "-c", line]
    else
      @program = (words[0] || +"").force_encoding(@name.encoding)
      @plan[:arguments] = words
    end
  end

  def parse_option(key, value)
    case key
    when :chdir then @plan[:chdir] = File.path(value)
    when :umask then @plan[:umask] = Primitive.io_convert_integer(value)
    when :uid then @plan[:uid] = Primitive.process_user_id(value)
    when :gid then @plan[:gid] = Primitive.process_group_id(value)
    when :pgroup then @plan[:pgroup] = process_group(value)
    when :close_others, :unsetenv_others then @plan[key] = switch(key, value)
    when :in, :out, :err then redirect([key], value)
    when Symbol then parse_rare_option(key, value)
    when String then raise ArgumentError, "wrong exec option"
    else redirect(Array === key ? key : [key], value)
    end
  end

  def parse_rare_option(key, value)
    return @raises = switch(key, value) if key == :exception && @allows_exception
    raise ArgumentError, "wrong exec option symbol: #{key}" unless key.start_with?("rlimit_")
    raise ArgumentError, "wrong exec rlimit option: #{key}" unless Process.const_defined?(key.upcase, false)

    soft, hard = Array(value).map { |amount| Primitive.io_convert_integer(amount) }
    raise ArgumentError, "wrong exec rlimit option" unless soft

    @plan[:limits] << [Process.const_get(key.upcase), soft, hard || soft]
  end

  def switch(key, value)
    return value if value.nil? || value == true || value == false

    raise ArgumentError, "expected true or false as #{key}: #{value.inspect}"
  end

  def process_group(value)
    return value ? 0 : nil if !value || value == true

    group = Primitive.io_convert_integer(value)
    raise ArgumentError, "negative process group ID : #{group}" if group < 0

    group
  end

  def descriptor(object)
    number = STANDARD_STREAMS.fetch(object) { Integer === object ? object : IO.try_convert(object)&.fileno }
    raise ArgumentError, "wrong exec redirect" unless number
    raise ArgumentError, "negative file descriptor" if number < 0

    number
  end

  # A source is a descriptor, nil to close, [:child, descriptor], or [:file, path, mode, permissions].
  def redirect(keys, value)
    targets = keys.map { |key| descriptor(key) }
    source = parse_source(value, targets)
    targets.each do |target|
      raise ArgumentError, "fd #{target} specified twice" if @sources.key?(target)

      @sources[target] = source
    end
  end

  def parse_source(value, targets)
    case value
    when :close then nil
    when :in, :out, :err, Integer, IO then descriptor(value)
    when Symbol then raise ArgumentError, "wrong exec redirect symbol: #{value}"
    when String then [:file, value, (targets - [1, 2]).empty? ? "w" : "r", 0o644]
    when Array then value[0] == :child ? [:child, descriptor(value[1])] : [:file, value[0], value[1], value[2] || 0o644]
    else descriptor(IO.try_convert(value) || raise(ArgumentError, "wrong exec redirect action"))
    end
  end

  def with_plan
    files = {}.compare_by_identity
    @plan[:redirections] = @sources.to_h { |target, source| [target, resolve(source, files, [target])] }
    @plan[:program] = locate(@program)
    @plan[:environment] = environment
    yield @plan
  ensure
    files.each_value { it.close }
  end

  def resolve(source, files, seen)
    return source unless Array === source
    return (files[source] ||= File.new(File.path(source[1]), source[2], source[3])).fileno if source[0] == :file

    target = source[1]
    raise ArgumentError, "cyclic child fd redirection from #{target}" if seen.include?(target)

    resolve(@sources.fetch(target, target), files, [*seen, target])
  end

  def locate(program)
    return program if program.include?("/") || program.empty?

    folders = (@variables["PATH"] || ENV["PATH"] || DEFAULT_PATH).split(":", -1)
    paths = folders.map { |folder| "#{folder.empty? ? "." : folder}/#{program}" }
    found = paths.find { |path| File.file?(path) && File.executable?(path) }
    @plan[:missing] = found.nil?
    found || program
  end

  def environment
    return if @variables.empty? && !@plan[:unsetenv_others]

    variables = (@plan[:unsetenv_others] ? {} : ENV.to_hash).merge(@variables).compact
    variables.map { |name, value| "#{name.b}=#{value.b}" }
  end
end
