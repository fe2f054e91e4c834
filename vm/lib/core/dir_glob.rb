# autoload: Dir::Glob
# Dir.glob. A pattern is a list of steps. The search carries the set of steps that could apply next, so it lists each
# directory once, and lists none where the steps are plain names.
class Dir::Glob
  # `kind` is :plain, :wild, :recursive, or :directory for the end of a pattern that ends with a separator.
  class Step
    attr_reader :kind, :text, :separator, :following

    def initialize(kind, text, separator, following)
      @kind = kind
      @text = text
      @separator = separator
      @following = following
    end
  end

  def initialize(flags, base, sort)
    raise ArgumentError, "expected true or false as sort: #{sort.inspect}" unless sort == true || sort == false

    @flags = Primitive.io_convert_integer(flags) & (File::FNM_NOESCAPE | File::FNM_DOTMATCH)
    @escapes = @flags.nobits?(File::FNM_NOESCAPE)
    @shows_hidden = @flags.anybits?(File::FNM_DOTMATCH)
    base = Dir === base ? base.path || "/proc/self/fd/#{base.fileno}" : base && File.path(base)
    @base = base.nil? || base.empty? ? nil : "#{base}/"
    @sort = sort
    @paths = []
  end

  def search(patterns)
    if String === patterns && patterns.encoding.ascii_compatible? && patterns.include?("\0")
      raise ArgumentError, "nul-separated glob pattern is deprecated"
    end

    (Array.try_convert(patterns) || [patterns]).each do |pattern|
      alternatives(File.path(pattern)).each { |alternative| search_one(alternative) }
    end
    @paths
  end

  private

  # Braces in the last name of a recursive pattern are left to fnmatch, so that the tree is walked once.
  def alternatives(pattern)
    head, stars, name = pattern.rpartition("**/")
    if stars.empty? || name.include?("/") || head.count("{") != head.count("}")
      Primitive.file_expand_braces(pattern, @flags)
    else
      Primitive.file_expand_braces(head, @flags).map { |choice| choice + stars + name }
    end
  end

  def search_one(pattern)
    return if pattern.empty?

    @encoding = pattern.encoding == Encoding::US_ASCII ? Encoding.default_external : pattern.encoding
    is_absolute = pattern.start_with?("/")
    @root = is_absolute ? nil : @base
    first = parse(pattern.b.split("/", -1).drop(is_absolute ? 1 : 0))
    visit(String.new(is_absolute ? "/" : "", encoding: @encoding), [first], true)
  end

  def parse(names)
    step = nil
    separator = +"/"
    (names.size - 1).downto(0) do |index|
      name = names[index]
      next separator << "/" if name.empty? && step && index > 0

      kind = kind_of_name(name, step)
      next if kind == :recursive && step.kind == :recursive

      step = Step.new(kind, (kind == :plain ? unescape(name) : name).force_encoding(@encoding), separator, step)
      separator = +"/"
    end
    step
  end

  def kind_of_name(name, following)
    return :directory if name.empty? && !following
    return :recursive if name == "**" && following

    name.count("*?[{") > 0 ? :wild : :plain
  end

  def unescape(name)
    return name unless @escapes && name.include?("\\")

    name.split("\\\\", -1).map { |part| part.delete("\\") }.join("\\")
  end

  def on_disk(path) = @root ? @root + path : path

  # `prefix` is empty or ends with a separator.
  def visit(prefix, steps, lists_dot)
    leaves = steps.map { |step| step.kind == :recursive ? step.following : step }
    if leaves.any? { |step| step.kind == :directory } && File.directory?(on_disk(prefix))
      @paths << (prefix.empty? ? +"/" : prefix)
    end
    if steps.any? { |step| step.kind == :wild || step.kind == :recursive }
      list(prefix, steps, leaves, lists_dot)
    else
      steps.each { |step| follow(prefix + step.text, step, lists_dot) if step.kind == :plain }
    end
  end

  def follow(path, step, lists_dot)
    if step.following
      visit(path + step.separator, [step.following], lists_dot)
    elsif File.exist?(on_disk(path)) || File.symlink?(on_disk(path))
      @paths << path
    end
  end

  def list(prefix, steps, leaves, lists_dot)
    children = Primitive.directory_list(on_disk(prefix.empty? ? "." : prefix), @encoding) or return
    recursive = steps.select { |step| step.kind == :recursive }
    names = children.keys
    names << "." if lists_dot && (recursive.empty? || @shows_hidden)
    names.sort! if @sort
    names.each do |name|
      descends = children.fetch(name, false) && (@shows_hidden || !name.start_with?("."))
      enter(prefix, name, leaves, descends ? recursive : nil)
    end
    leaves.each { |step| follow(prefix + step.text, step, false) if dots?(step, names) }
  end

  # A plain "." or ".." that the listing did not offer.
  def dots?(step, names) = step.kind == :plain && (step.text == ".." || (step.text == "." && !names.include?(".")))

  def enter(prefix, name, leaves, onward)
    separator = "/"
    leaves.each do |step|
      next unless step.kind == :wild ? File.fnmatch?(step.text, name, @flags | File::FNM_EXTGLOB) : step.text == name
      next @paths << (prefix + name) unless step.following

      onward = [*onward, step.following].uniq
      separator = step.separator
    end
    visit(prefix + name + separator, onward, false) if onward && !onward.empty?
  end
end
