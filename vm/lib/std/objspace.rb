# frozen_string_literal: true

require "objspace.so"

module ObjectSpace
  class << self
    def memsize_of_all(klass = BasicObject) = each_object(klass).sum { |object| memsize_of(object) }

    def dump(object, output: :string)
      text = dump_to_string(object)
      return text if output.nil? || output == :string

      target = dump_target(output, "rubyobj")
      target << text
      target.flush unless target.is_a?(String)
      output == :stdout ? nil : target
    end

    def dump_all(output: :file, full: false, since: nil, shapes: true)
      raise NotImplementedError, "dump_all(since:) needs allocation tracing, which Prong does not have" if since
      return dump_to_string if output == :string

      target = dump_target(output || :file, "rubyheap")
      target.flush unless target.is_a?(String)
      # A regular file is written as the heap is walked, so a large dump needs no memory.
      target.is_a?(File) && target.stat.file? ? dump_to_descriptor(target.fileno) : target << dump_to_string
      target.flush unless target.is_a?(String)
      output == :stdout ? nil : target
    end

    private

    def dump_target(output, prefix)
      return $stdout if output == :stdout
      return output if output.is_a?(String) || output.respond_to?(:write)
      raise ArgumentError, "wrong output option: #{output.inspect}" unless output == :file

      require "tempfile"
      Tempfile.create([prefix, ".json"])
    end
  end
end
