# frozen_string_literal: true

# For debugging: traces allocations from now on, and has `p` say where each object was made.
require "objspace"

module Kernel
  remove_method :p

  private def p(*objects)
    objects.each do |object|
      file = ObjectSpace.allocation_sourcefile(object)
      puts file ? "#{object.inspect} @ #{file}:#{ObjectSpace.allocation_sourceline(object)}" : object.inspect
    end
    objects.size > 1 ? objects : objects.first
  end
end

ObjectSpace.trace_object_allocations_start
warn "objspace/trace is enabled"
