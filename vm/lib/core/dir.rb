class Dir
  class << self
    def open(path, encoding: nil)
      directory = new(path, encoding:)
      return directory unless block_given?

      begin
        yield directory
      ensure
        directory.close
      end
    end

    def entries(path, encoding: nil) = Dir.open(path, encoding:) { it.__names }

    def children(path, encoding: nil) = Dir.open(path, encoding:) { it.children }

    def foreach(path, **options, &block)
      return to_enum(:foreach, path, **options) unless block

      Dir.open(path, **options) { |directory| directory.each(&block) }
      nil
    end

    def each_child(path, **options, &block)
      return to_enum(:each_child, path, **options) unless block

      Dir.open(path, **options) { |directory| directory.each_child(&block) }
      nil
    end

    def empty?(path)
      File.stat(path).directory? && Dir.open(path) do |directory|
        directory.each_child { return false }
        true
      end
    end

    def chdir(path = ENV["HOME"] || ENV["LOGDIR"] || raise(ArgumentError, "HOME/LOGDIR not set"))
      path = File.path(path)
      block_given? ? Visit.during(path) { yield path } : Visit.move(path)
    end

    def fchdir(descriptor, &block)
      descriptor = Primitive.io_convert_integer(descriptor)
      block ? Visit.during(descriptor, &block) : Visit.move(descriptor)
    end

    def glob(patterns, positional_flags = 0, flags: positional_flags, base: nil, sort: true, &block)
      paths = Glob.new(flags, base, sort).search(patterns)
      return paths unless block

      paths.each(&block)
      nil
    end

    def [](*patterns, base: nil, sort: true)
      Glob.new(0, base, sort).search(patterns.size == 1 ? patterns[0] : patterns)
    end
  end

  def each
    return to_enum(:each) unless block_given?

    rewind
    while (name = read)
      yield name
    end
    self
  end

  def each_child
    return to_enum(:each_child) unless block_given?

    each { |name| yield name unless name.b == "." || name.b == ".." }
  end

  def children
    names = []
    each_child { |name| names << name }
    names
  end

  def pos=(position)
    seek(position)
  end

  def chdir(&) = Dir.fchdir(fileno, &)

  def inspect = "#<#{self.class}:#{path}>"

  private def __names
    names = []
    each { |name| names << name }
    names
  end
end
