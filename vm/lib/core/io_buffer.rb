# autoload: IO::Buffer
# atomic: true
# A window onto memory that is the buffer's own, a String's, a file's, or another buffer's.
class IO::Buffer
  include Comparable

  class LockedError < RuntimeError; end
  class AllocationError < RuntimeError; end
  class AccessError < RuntimeError; end
  class InvalidatedError < RuntimeError; end
  class MaskError < ArgumentError; end

  EXTERNAL = 1
  INTERNAL = 2
  MAPPED = 4
  SHARED = 8
  LOCKED = 32
  PRIVATE = 64
  READONLY = 128
  LITTLE_ENDIAN = 4
  BIG_ENDIAN = 8
  NETWORK_ENDIAN = BIG_ENDIAN
  HOST_ENDIAN = [1].pack("S") == [1].pack("n") ? BIG_ENDIAN : LITTLE_ENDIAN
  PAGE_SIZE = Primitive.io_memory_page_size
  DEFAULT_SIZE = 16 * PAGE_SIZE

  FORMATS = {
    U8: "C", S8: "c", u16: "S<", U16: "S>", s16: "s<", S16: "s>", u32: "L<", U32: "L>", s32: "l<", S32: "l>",
    u64: "Q<", U64: "Q>", s64: "q<", S64: "q>", f32: "e", F32: "g", f64: "E", F64: "G"
  }.freeze
  FLAGS = %i[EXTERNAL INTERNAL MAPPED SHARED LOCKED PRIVATE READONLY].freeze
  private_constant :FORMATS, :FLAGS

  class << self
    def for(string, &)
      string = Primitive.io_convert_string(string)
      return over(string.b, EXTERNAL | READONLY) unless block_given?

      lend(over(string, string.frozen? ? EXTERNAL | READONLY : EXTERNAL), &)
    end

    def string(length, &)
      raise TypeError, "not an integer" unless Integer === length
      raise ArgumentError, "negative string size (or size too big)" if length < 0

      string = "\0".b * length
      raise LocalJumpError, "no block given" unless block_given?

      lend(over(string, EXTERNAL), &)
      string
    end

    def map(file, size = nil, offset = 0, flags = 0)
      available = file.size
      raise ArgumentError, "Invalid negative or zero file size!" if available <= 0
      raise ArgumentError, "Size can't be zero!" if size && quantity(size, "Size") == 0
      raise ArgumentError, "Size can't be larger than file size!" if size && size > available

      offset = quantity(Primitive.io_convert_integer(offset), "Offset")
      size ||= available - offset
      raise ArgumentError, "Offset too large!" if size <= 0 || offset + size > available

      memory = Primitive.io_memory_map(file, size, offset, flags.nobits?(READONLY), flags.anybits?(PRIVATE))
      over(memory, MAPPED | (flags & (READONLY | PRIVATE)) | (flags.anybits?(PRIVATE) ? 0 : EXTERNAL | SHARED))
    end

    def size_of(type) = Array(type).sum { |each| [0].pack(format_of(each)).bytesize }

    private

    def format_of(type) = FORMATS.fetch(type) { raise ArgumentError, "Invalid type name!" }

    def quantity(number, name)
      raise TypeError, "not an Integer" unless Integer === number
      raise ArgumentError, "#{name} can't be negative!" if number < 0

      number
    end

    def over(memory, flags) = allocate.__send__(:attach, memory, 0, Primitive.io_memory_size(memory), flags)

    def lend(buffer)
      yield buffer
    ensure
      buffer.free
    end
  end

  attr_reader :size

  def initialize(size = DEFAULT_SIZE, flags = nil)
    size = quantity(size, "Size")
    flags = flags ? quantity(flags, "Flags") : (size < PAGE_SIZE ? INTERNAL : MAPPED)
    raise AllocationError, "Could not allocate buffer!" if size > 0 && flags.nobits?(INTERNAL | MAPPED)

    size == 0 ? detach : attach("\0".b * size, 0, size, flags)
  end

  def initialize_copy(source)
    initialize(source.size)
    copy(source)
  end

  FLAGS.each do |name|
    flag = const_get(name)
    define_method(:"#{name.downcase}?") { @flags.anybits?(flag) }
  end

  def null? = !@memory

  def empty? = size == 0

  def valid? = !@owner || (@owner.memory.equal?(@memory) && @start + size <= Primitive.io_memory_size(@memory))

  def locked
    raise LockedError, "Buffer already locked!" if locked?

    begin
      @flags |= LOCKED
      yield self
    ensure
      @flags &= ~LOCKED
    end
  end

  def free
    raise LockedError, "Buffer is locked!" if locked?

    Primitive.io_memory_release(@memory) unless @owner
    detach
  end

  def transfer
    raise LockedError, "Cannot transfer ownership of locked buffer!" if locked?

    self.class.allocate.attach(@memory, @start, size, @flags, @owner).tap { detach }
  end

  def resize(new_size)
    new_size = quantity(new_size, "Size")
    raise LockedError, "Cannot resize locked buffer!" if locked?
    return initialize(new_size) if null?
    raise AccessError, "Cannot resize external buffer!" if external?
    return free if new_size == 0

    attach(get_string(0, [size, new_size].min).ljust(new_size, "\0"), 0, new_size, @flags)
  end

  def slice(offset = 0, length = nil)
    offset, length = range(offset, length)
    self.class.allocate.attach(@memory, @start + offset, length, @flags & READONLY, @owner || self)
  end

  def get_string(offset = 0, length = nil, encoding = Encoding::BINARY)
    offset, length = range(offset, length)
    (null? ? +"" : Primitive.io_memory_read(@memory, @start + offset, length)).force_encoding(encoding)
  end

  def set_string(string, offset = 0, length = nil, source_offset = 0)
    raise AccessError, "Buffer is not writable!" if readonly? || frozen?

    string = Primitive.io_convert_string(string)
    length ||= string.bytesize - source_offset
    part = string.byteslice(source_offset, length)
    raise ArgumentError, "Specified source offset+length is bigger than the buffer size!" if part&.bytesize != length

    range(offset, length)
    length == 0 ? 0 : Primitive.io_memory_write(@memory, @start + offset, part)
  end

  def copy(source, offset = 0, length = nil, source_offset = 0)
    set_string(source.get_string(source_offset, length), offset)
  end

  def clear(value = 0, offset = 0, length = nil)
    set_string([value].pack("C") * range(offset, length)[1], offset)
    self
  end

  def get_value(type, offset) = get_string(offset, IO::Buffer.size_of(type)).unpack1(format_of(type))

  def get_values(types, offset)
    get_string(offset, IO::Buffer.size_of(types)).unpack(types.map { |type| format_of(type) }.join)
  end

  def set_value(type, offset, value) = set_values([type], offset, [value])

  def set_values(types, offset, values)
    raise ArgumentError, "Argument buffer_types and values should have equal length!" if types.size != values.size

    offset + set_string(values.pack(types.map { |type| format_of(type) }.join), offset)
  end

  def each(type, offset = 0, count = nil)
    return to_enum(:each, type, offset, count) unless block_given?

    width = IO::Buffer.size_of(type)
    (count || ((size - offset) / width)).times do |index|
      yield offset + (index * width), get_value(type, offset + (index * width))
    end
    self
  end

  def values(type, offset = 0, count = nil) = each(type, offset, count).map { |_, value| value }

  def each_byte(offset = 0, count = nil, &block)
    return to_enum(:each_byte, offset, count) unless block

    get_string(offset, count).each_byte(&block)
    self
  end

  def <=>(other) = (size <=> other.size).nonzero? || get_string <=> other.get_string

  { :& => :and!, :| => :or!, :^ => :xor! }.each do |operator, in_place|
    define_method(operator) { |mask| dup.public_send(in_place, mask) }

    define_method(in_place) do |mask|
      bytes = mask_bytes(mask)
      masked = get_string.bytes.each_with_index.map { |byte, at| byte.__send__(operator, bytes[at % bytes.size]) }
      set_string(masked.pack("C*"))
      self
    end
  end

  def ~ = dup.not!

  def not! = xor!(IO::Buffer.for("\xFF"))

  # These four transfer at least `length` bytes where they can, and answer with minus errno on failure.

  def read(stream, length = nil, offset = 0) = fill(length, offset) { |room, _| stream.sysread(room) }

  def pread(stream, from, length = nil, offset = 0)
    fill(length, offset) { |room, done| stream.pread(room, from + done) }
  end

  def write(stream, length = nil, offset = 0) = drain(length, offset) { |bytes, _| stream.syswrite(bytes) }

  def pwrite(stream, to, length = nil, offset = 0)
    drain(length, offset) { |bytes, done| stream.pwrite(bytes, to + done) }
  end

  def hexdump(offset = 0, length = nil, width = 16)
    return if null? || !valid?

    lines = (get_string.byteslice(offset, length || size) || "").bytes.each_slice(width).with_index.map do |bytes, row|
      digits = bytes.map { |byte| format(" %02x", byte) }.join.ljust(3 * width)
      format("0x%08x:%s %s", offset + (row * width), digits, bytes.pack("C*").tr("^ -~", "."))
    end
    lines.join("\n")
  end

  def to_s
    names = [("NULL" if null?), *FLAGS.select { |name| @flags.anybits?(IO::Buffer.const_get(name)) },
             ("SLICE" if @owner), ("INVALID" unless valid?)]
    "#<#{self.class} +#{size} #{names.compact.join(" ")}>"
  end

  def inspect = [to_s, hexdump(0, 512)].compact.join("\n")

  protected

  attr_reader :memory, :start

  def attach(memory, start, size, flags, owner = nil)
    @memory = memory
    @start = start
    @size = size
    @flags = flags
    @owner = owner
    self
  end

  private

  def detach = attach(nil, 0, 0, 0)

  def quantity(number, name) = IO::Buffer.__send__(:quantity, number, name)

  def format_of(type) = IO::Buffer.__send__(:format_of, type)

  def range(offset, length)
    raise InvalidatedError, "Buffer has been invalidated!" unless valid?
    if quantity(offset, "Offset") > size && !length
      raise ArgumentError, "The given offset is bigger than the buffer size!"
    end

    length = quantity(length || (size - offset), "Length")
    raise ArgumentError, "Specified offset+length is bigger than the buffer size!" if offset + length > size

    [offset, length]
  end

  def mask_bytes(mask)
    unless IO::Buffer === mask
      raise TypeError, "wrong argument type #{mask.nil? ? "nil" : mask.class} (expected IO::Buffer)"
    end
    raise MaskError, "Zero-length mask given!" if mask.empty?
    if mask.memory.equal?(@memory) && mask.start < @start + size && @start < mask.start + mask.size
      raise MaskError, "Mask overlaps source buffer!"
    end

    mask.get_string.bytes
  end

  def fill(length, offset)
    drain(length, offset) { |rest, done| set_string(yield(rest.bytesize, done), offset + done) }
  end

  def drain(length, offset)
    offset, length = range(offset, length)
    done = 0
    done += yield(get_string(offset + done), done) while done < length.clamp(1..) && offset + done < size
    done
  rescue EOFError
    done
  rescue SystemCallError => e
    -e.errno
  end
end
