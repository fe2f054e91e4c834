# frozen_string_literal: true

module PG
  # libpq's own functions for large objects block, so these call the server's through queries.
  class Connection
    # How much of a file one query carries.
    LARGE_OBJECT_CHUNK = 256 * 1024
    private_constant :LARGE_OBJECT_CHUNK

    def lo_creat(mode = INV_READ) = __call("lo_creat", mode).to_i
    def lo_create(oid) = __call("lo_create", oid).to_i
    def lo_open(oid, mode = nil) = __call("lo_open", oid, mode || INV_READ).to_i
    def lo_lseek(descriptor, offset, whence) = __call("lo_lseek64", descriptor, offset, whence).to_i
    def lo_tell(descriptor) = __call("lo_tell64", descriptor).to_i
    def lo_truncate(descriptor, length) = __call("lo_truncate64", descriptor, length) && nil
    def lo_close(descriptor) = __call("lo_close", descriptor) && nil
    def lo_unlink(oid) = __call("lo_unlink", oid) && nil

    def lo_write(descriptor, bytes)
      __select("SELECT pg_catalog.lowrite($1, $2)", [PG.__integer(descriptor), { value: PG.__expect(bytes, String), format: 1 }]).to_i
    end

    def lo_read(descriptor, length)
      raise Error.new("negative length #{length} given", connection: self) if PG.__integer(length) < 0

      bytes = __call("loread", descriptor, length, format: 1)
      bytes unless bytes.empty?
    end

    def lo_import(path)
      __with_file(path, "rb") do |file|
        oid = lo_creat(INV_READ | INV_WRITE)
        descriptor = lo_open(oid, INV_WRITE)
        while (bytes = file.read(LARGE_OBJECT_CHUNK))
          lo_write(descriptor, bytes)
        end
        lo_close(descriptor)
        oid
      end
    end

    def lo_export(oid, path)
      descriptor = lo_open(oid, INV_READ)
      __with_file(path, "wb") do |file|
        while (bytes = lo_read(descriptor, LARGE_OBJECT_CHUNK))
          file.write(bytes)
        end
      end
      lo_close(descriptor)
    end

    alias lo_seek lo_lseek
    %w[creat create import export open write read lseek seek tell truncate close unlink].each { alias_method "lo#{it}", "lo_#{it}" }

    private

    def __call(function, *numbers, format: 0)
      places = (1..numbers.size).map { "$#{it}" }.join(", ")
      __select("SELECT pg_catalog.#{function}(#{places})", numbers.map { PG.__integer(it) }, format)
    end

    def __with_file(path, mode, &)
      File.open(path, mode, &)
    rescue SystemCallError => e
      raise Error.new("could not use file #{path.inspect}: #{e.message}", connection: self)
    end
  end
end
