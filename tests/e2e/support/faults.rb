# frozen_string_literal: true

require_relative "tls"

# The plan that faults.c follows inside one server.
class Faults
  KINDS = %i[allocate fork thread accept send short_send write spool].freeze
  ROW_SIZE = 20
  SANITIZED = File.binread(Server::PROGRAM).include?("__asan_init")

  def self.library
    @library ||= File.join(Dir.mktmpdir("prong-faults"), "faults.so").tap do |path|
      Minitest.after_run { FileUtils.rm_rf(File.dirname(path)) }
      system("gcc", "-D_GNU_SOURCE", *("-D__SANITIZE_ADDRESS__" if SANITIZED), "-shared", "-fPIC", "-o", path,
             File.join(__dir__, "faults.c"), exception: true)
    end
  end

  def initialize(server)
    @path = server.write("faults", "\0" * ROW_SIZE * KINDS.size)
  end

  def environment
    { "LD_PRELOAD" => Faults.library, "PRONG_TEST_FAULTS" => @path, "ASAN_OPTIONS" => "#{ENV["ASAN_OPTIONS"]}:verify_asan_link_order=0" }
  end

  # While the block runs, one call in `every` fails, in all processes or in the children of one. Returns how many did.
  def attempt(kind, error, every: 1, children_of: 0)
    offset = KINDS.index(kind) * ROW_SIZE
    File.write(@path, [error::Errno, 0, 0, children_of].pack("L*"), offset + 4)
    File.write(@path, [every].pack("L"), offset)
    yield
    File.binread(@path, 4, offset + 12).unpack1("L")
  ensure
    File.write(@path, [0].pack("L"), offset)
  end

  # The same, where it is an error if none did.
  def inject(kind, ...)
    raise "no call of the kind #{kind} failed" if attempt(kind, ...).zero?
  end
end
