# frozen_string_literal: true

require "objspace.so"

module ObjectSpace
  module_function

  def memsize_of_all(klass = BasicObject) = ObjectSpace.each_object(klass).sum { |object| ObjectSpace.memsize_of(object) }

  def trace_object_allocations
    raise LocalJumpError, "no block given" unless block_given?

    begin
      ObjectSpace.trace_object_allocations_start
      yield
    ensure
      ObjectSpace.trace_object_allocations_stop
    end
  end

  class << self
    def dump(object, output: :string) = write_report(output || :file, "rubyobj", :object, object, true)

    # Without `values` it is the admin port's default dump, which holds none of the application's data.
    def dump_all(output: :file, full: false, since: nil, shapes: true, values: true)
      write_report(output || :file, "rubyheap", :heap, since, values)
    end

    # These two are Prong's own, and write the JSON of the admin port's endpoints.
    def dump_counts(output: :string) = write_report(output, "rubycounts", :counts, nil, false)

    def dump_retainers(klass, output: :string)
      write_report(output, "rubyretainers", :retainers, Module === klass ? klass.name : klass, false)
    end

    private

    def write_report(output, prefix, *report)
      return report_to_string(*report) if output == :string

      target = report_target(output, prefix)
      target.flush unless target.is_a?(String)
      # A regular file is written as the heap is walked, so a large dump needs no memory.
      target.is_a?(File) && target.stat.file? ? report_to_descriptor(*report, target.fileno) : target << report_to_string(*report)
      target.flush unless target.is_a?(String)
      output == :stdout ? nil : target
    end

    def report_target(output, prefix)
      return $stdout if output == :stdout
      return output if output.is_a?(String) || output.respond_to?(:write)
      raise ArgumentError, "wrong output option: #{output.inspect}" unless output == :file

      require "tempfile"
      Tempfile.create([prefix, ".json"])
    end
  end
end
