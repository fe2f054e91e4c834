# autoload: IO::StreamCopy
# IO.copy_stream. Either end is a path, a stream, or any object that reads or writes as one does.
class IO::StreamCopy
  # Large enough that the cost of a round is in the copying, and small enough to stay in the processor's cache.
  CHUNK_SIZE = 65_536

  def initialize(length, offset)
    @length = length && Primitive.io_convert_integer(length)
    @offset = offset && Primitive.io_convert_integer(offset)
    @opened = []
  end

  def run(source, destination)
    source = endpoint(source, "rb", :readpartial, :read)
    raise ArgumentError, "cannot specify src_offset for non-IO" if @offset && !(IO === source)

    destination = endpoint(destination, "wb", :write)
    source.read(0) if IO === source
    Primitive.io_write_raw(destination, "") if IO === destination
    copy(source, destination)
  ensure
    @opened.each { it.close }
  end

  private

  def endpoint(object, mode, *methods)
    return object if IO === object
    return object if !dynamic(object).respond_to?(:to_path) && methods.any? { |name| dynamic(object).respond_to?(name) }

    IO.try_convert(object) || File.new(File.path(object), mode).tap { |file| @opened << file }
  end

  def copy(source, destination)
    copied = 0
    buffer = String.new
    until copied == @length
      size = @length && @length >= 0 ? [@length - copied, CHUNK_SIZE].min : CHUNK_SIZE
      break unless read(source, size, copied, buffer)

      copied += buffer.bytesize
      IO === destination ? Primitive.io_write_raw(destination, buffer) : dynamic(destination).write(buffer)
    end
    copied
  end

  def read(source, size, copied, buffer)
    return source.pread(size, @offset + copied, buffer) if @offset

    return source.readpartial(size, buffer) if IO === source

    dynamic(source).respond_to?(:readpartial) ? dynamic(source).readpartial(size, buffer) : dynamic(source).read(size, buffer)
  rescue EOFError
    nil
  end
end
